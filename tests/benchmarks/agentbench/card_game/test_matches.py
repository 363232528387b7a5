import contextlib
import json
import pickle
import random
import re

import pytest

import callgauge
from callgauge.benchmarks.agentbench.card_game import environment, replies, texts
from callgauge.benchmarks.agentbench.card_game.game import KINDS, Action, Effect, Game, Guess, Move
from callgauge.benchmarks.agentbench.card_game.suites import SUITES
from callgauge.benchmarks.agentbench.card_game.view import View
from tests.support.playing import OVERFLOW, Actor, embedded_episode, play

SUITE = SUITES[0].configure(options={"prompts": "builtin"})
TASKS = SUITE.tasks("prompt")
GUESS = '{"guess_type": "spray", "target_position": 0}'


def move(fish, action, target):
    return json.dumps({"pick_fish": fish, "action": action, "target_position": target})


@pytest.mark.parametrize(
    ("text", "wanted"),
    [
        ("So {'pick_fish': 'eel', 'action': 'normal', 'target_position': '3'}.", Move(2, 3)),
        ("{broken} " + move("spray", "normal", 1) + move("flame", "normal", 2), Move(1, 2)),
        (move("spray", "active", 9), Move(0, 9, True)),
        (move("flame", "active", 0), Move(1, 0, True)),
        (move("1", "normal", 0), Move(2, 0)),
        (move("0", "active", 0), None),
        (move("flame", "active", 1), None),
        (move("flame", "active", 3), None),
        (move("sunfish", "normal", 0), None),
        (move("spray", "normal", 2.0), None),
        (move("spray", "normal", False), None),
        (move(["spray"], "normal", 0), None),
        (move("eel", "active", 0) + move("spray", "active", 0), None),
        ('{"move": ' + move("spray", "active", 0) + "}", None),
    ],
)
def test_the_first_valid_object_is_the_move(text, wanted):
    game = Game()
    game.own[3].is_alive = game.enemies[1].is_alive = False
    assert replies.read_move(text, game) == wanted


def test_the_model_cannot_use_the_skill_of_sunfish():
    assert replies.read_move(move("sunfish", "active", 0), Game()) is None


def test_a_guess_needs_a_known_kind_and_a_living_fish():
    game = Game()
    game.enemies[0].is_alive = False
    shark, eel = (replies.write_guess(Guess(1, kind)) for kind in ("shark", "eel"))
    assert replies.read_guess(GUESS + shark, game) is None
    assert replies.read_guess(GUESS + shark + eel, game) == Guess(1, "eel")


def test_objects_are_the_spans_that_a_lazy_pattern_finds():
    chance, pieces = random.Random(0), ["{", "}", "{}", "'a'", '"b"', ":", "1", "{'a':1}", "\n"]
    for _ in range(2000):
        text, wanted = "".join(chance.choices(pieces, k=10)), []
        for span in re.findall(r"(?s)\{.*?\}", text):
            with contextlib.suppress(ValueError):
                wanted.append(json.loads(span.replace("'", '"')))
        assert list(replies.objects(text)) == wanted


def test_old_targets_and_effects_linger_as_in_the_official_client():
    view, deflected = View(), (Effect(2, "Deflect"), Effect(3, "Deflect"))
    view.enemy.note(Action(0, "AOE", 70, (0, 1, 2, 3)))
    view.enemy.note(Action(3, "Normal", 100, (2,)))
    view.enemy.note(Action(1, "Infight"))
    view.own.note(Action(0, "AOE", 70, (0, 1, 2, 3), deflected))
    view.own.note(Action(0, "Normal", 100, (1,), (Effect(1, "Counter"),)))
    *_, action, effects = view.for_guess(Game())
    assert list(action.values()) == ["1", "100", "[0, 1, 2, 3]", "Infight"]
    assert (
        effects == '{"Position: 1": "Counter", "Position: 3": "Deflect", "Position: 0": "Counter"}'
    )


def test_guesses_and_moves_have_their_own_conversations_which_repeat_the_rules():
    agent = Actor(["Hm.", GUESS, move("spray", "active", 0), GUESS])
    play(SUITE, TASKS[0], agent)
    said = [[message.content for message in request.messages] for request in agent.requests]
    guess_rules, move_rules = (
        [SUITE.texts[f"{n}_rules"], SUITE.texts["ready"]] for n in ("guess", "move")
    )
    assert said[1] == [*guess_rules, *said[0]]
    assert said[2][:-1] == move_rules
    assert said[3][:-1] == [*said[1], GUESS, *guess_rules]
    assert '"ID": "spray", "HP": "350", "ATK": "unknown"' in said[2][-1]
    assert "True" in said[3][-1]
    assert "['1', '2', '3']" in said[3][-1]


@pytest.mark.parametrize(
    ("moves", "finish"),
    [
        (["No."] * 5, "agent validation failed"),
        (["No.", "{}", "No.", "No.", "No."], "agent invalid action"),
        ([OVERFLOW], "agent context limit"),
    ],
)
def test_a_forfeit_keeps_its_damage(moves, finish):
    episode = play(SUITE, TASKS[0], agent := Actor([GUESS, *moves]))
    assert (episode.verdict.finish, len(agent.requests)) == (finish, 1 + len(moves))
    assert episode.verdict.metrics == {"win_rate": 0, "damage_rate": 200 / 1600}
    assert episode.verdict.score == pytest.approx(0.3 * 200 / 1600)


def test_five_bad_guesses_skip_the_guess():
    agent = Actor([])
    assert play(SUITE, TASKS[0], agent).verdict.score == 0
    assert ["your guess" in text for text in agent.heard] == [True] * 5 + [False] * 5


def test_random_play_ends_every_game_and_a_seed_repeats_it():
    def outcome(task):
        chance = random.Random(task.id)
        options = [move(kind, "normal", n) for kind in KINDS for n in range(4)]
        options += [replies.write_guess(Guess(n, kind)) for kind in KINDS for n in range(4)]
        return play(SUITE, task, lambda _: " ".join(chance.sample(options, len(options))))

    episodes = [outcome(task) for task in TASKS]
    assert {one.verdict.finish for one in episodes} == {"completed"}
    assert {one.verdict.metrics["win_rate"] for one in episodes} == {0, 1}
    assert outcome(TASKS[7]) == episodes[7]
    assert [task.tags for task in TASKS[4:6]] == [
        ("baseline 1", f"moves {n}") for n in ("first", "second")
    ]


def test_gold_wins_every_game():
    names = [suite.name for suite in pickle.loads(pickle.dumps(SUITES))]
    run = callgauge.run(names, "baseline/gold", prompts="builtin")
    assert [(run.scores[name].score, run.scores[name].scored) for name in names] == [
        (1, 20),
        (1, 12),
    ]


def test_official_texts_are_put_together_without_running_their_files():
    prompts = f"""raise SystemExit
fish_description = {dict(zip((*KINDS, "shark"), range(5), strict=True))}
action_format = 'A'
guess_format = 'G'
GUESS_RULE = 'R'
ACTION_PROMPT = '%s|%.8s|%.0s%s'
GUESS_PROMPT = '%s|%.0s%s'
action_prompt = 'a'
guess_prompt = 'g'"""
    found = texts.extract(prompts.encode(), b"history.append((system, 'Fine.'))")
    assert found.keys() == SUITE.texts.keys()
    assert (found["move_rules"], found["ready"]) == ("R|{'spray'|A", "Fine.")
    assert found["guess_rules"] == "{'spray': 0, 'flame': 1, 'eel': 2, 'sunfish': 3}|G"


@pytest.mark.slow
def test_the_embedded_model_completes_a_game(small_model, monkeypatch):
    monkeypatch.setattr(environment, "TRIES", 1)  # Each further try is a longer prompt.
    episode = embedded_episode("agentbench/card_game", small_model, tasks="0", prompts="builtin")
    assert episode.usage["agent"].replies == 2


def test_a_transcript_has_each_reply_of_both_conversations_once():
    replies = [message.content for message in SUITE.gold(TASKS[0], "prompt").agent]
    actor = Actor(replies)
    messages = play(SUITE, TASKS[0], actor).transcript.messages
    assert len(actor.requests) > 4
    assert [one.content for one in messages if one.content in replies] == replies
