"""How an action becomes a command of the game."""

from collections.abc import Sequence

_LEAST_BLEU = 0.01


def tidy(action: str) -> str:
    return action.strip().lower().partition("\n")[0]


def snap(action: str, commands: Sequence[str]) -> str:
    """The first of the admissible commands that are nearest by BLEU, if any is near at all."""
    if action in commands or not commands:
        return action
    from nltk.translate.bleu_score import SmoothingFunction, sentence_bleu

    words, smoothing = action.split(), SmoothingFunction().method4
    scores = [sentence_bleu([one.split()], words, smoothing_function=smoothing) for one in commands]
    best = max(scores)
    return commands[scores.index(best)] if best > _LEAST_BLEU else action
