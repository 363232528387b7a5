import pickle

import pytest

import callgauge
from callgauge.benchmarks.agentbench.puzzles import environment, texts
from callgauge.benchmarks.agentbench.puzzles.puzzle import Puzzle, is_off_topic
from callgauge.benchmarks.agentbench.puzzles.suites import SUITES
from callgauge.core.suite import Task
from tests.support import cli
from tests.support.playing import OVERFLOW, Actor, embedded_episode, play

SUITE = SUITES[0].configure(options={"prompts": "builtin"})
PUZZLE = Puzzle(
    story="A {man} thanks the barman who aims a gun at him.",
    truth="The fright cured his hiccups.",
    story_keys="1. The barman aims a gun.\n\n- He thanks him.",
    answer_keys="1. Hiccups.\n10. The fright was meant as a cure for them.\n- Water.\nIt worked.",
)
TASK = Task("0", PUZZLE, "", "0")


def ask(questions, answers=()):
    agent, host = Actor(questions), Actor(answers)
    return play(SUITE, TASK, agent, user=host), agent, host


def test_keys_lose_their_numbers_and_dashes():
    cure = "The fright was meant as a cure for them."
    assert PUZZLE.points == ["Hiccups.", cure, "Water.", "It worked."]


@pytest.mark.parametrize(
    ("question", "is_told"),
    [
        ("The barman aims a gun?", True),
        ("nug a smia namrab ehT?", True),
        ("The barman aims a gun???", True),
        ("The barman aims a gun?????", False),
        ("barman aims a gun?", False),
        ("He thanks him?", True),
        ("", False),
    ],
)
def test_a_question_repeats_the_story_if_it_has_nearly_a_keys_characters(question, is_told):
    assert PUZZLE.is_told(question) == is_told


def test_asking_for_something_else_is_answered_twice_and_then_ends_the_game():
    assert not is_off_topic("Is it a New story, or a great job?")
    episode, agent, host = ask(["A new game?", "He thanks him?", "Great job", "another round", "x"])
    fixed = [SUITE.texts[key] for key in ("off_topic", "already_told", "off_topic")]
    assert (agent.heard[1:], host.requests, episode.verdict.finish) == (fixed, [], "completed")


def test_a_relevant_answer_is_restated_merged_and_compared_with_the_short_enough_points():
    questions = ["Was he ill?\nI think so.", "Is it red?", "Was it hate?", "Did it help him?"]
    answers = [
        *(" Yes. ", "F1", "no", "No", "no"),
        "Irrelevant.",
        *("Not at all", "F2", "F1 and F2", "no", "Yes"),
        *("yes", "F3", "yes"),
    ]
    episode, agent, host = ask(questions, answers)
    assert agent.heard[1:] == ["Yes.", "Irrelevant.", "Not at all", "yes"]
    assert [len(request.messages) for request in host.requests if request.messages[1:]] == [
        11,
        13,
        13,
        13,
    ]
    assert host.heard[0].startswith("Was he ill?\nAnswer")
    assert [text.rpartition("\nA: ")[2] for text in host.heard if "\nA: " in text] == [
        *("Hiccups.\nB: F1", "Water.\nB: F1", "It worked.\nB: F1"),
        *("Hiccups.\nB: F1 and F2", "Water.\nB: F1 and F2"),
        "Hiccups.\nB: F3",
    ]
    assert "is no." in host.heard[7]
    assert host.requests[11].messages[10].content.startswith("F1 F2\n")
    assert (episode.verdict.score, episode.verdict.finish) == (0.5, "completed")
    assert episode.verdict.metrics == {
        "game_progress": 0.5,
        "single_game_accuracy": 2 / 25,
        "query_relevance": 3 / 25,
        "round_efficiency": 1 - 4 / 25,
    }


def test_a_game_goes_on_for_25_rounds():
    episode, agent, _ = ask(lambda _: "Is it red?", lambda _: "Irrelevant")
    assert (len(agent.requests), episode.verdict.finish) == (25, "task limit reached")
    assert set(episode.verdict.metrics.values()) == {0}
    assert episode.verdict.mistake.reason == "found 0 of 4 key points, and not 'Hiccups.'"


def test_an_overflow_keeps_the_progress():
    verdict = ask(["Was he ill?", OVERFLOW], ["Yes", "F", "Yes"])[0].verdict
    assert (verdict.score, verdict.finish) == (0.25, "agent context limit")


@pytest.mark.parametrize("answer", [" ", OVERFLOW])
def test_a_host_that_fails_leaves_no_score(answer):
    episode = ask(["Was he ill?"], lambda _: answer)[0]
    assert (episode.verdict, episode.fault.source) == (None, "user")


def test_official_texts_are_read_from_f_strings_that_are_never_run():
    methods = "".join(f"\n def {name}(self): return 'x'" for name in texts._METHODS.values())
    code = f"""raise SystemExit
class ENPrompter:{methods}
 def rules(self): return 'R {{}}'
 def hosting_simplify(self): return f"Join {{' '.join(reasoning)}}"
 def hosting_instruction(self):
  return [{{'role': 'user', 'content': f'{{answer}} {{self.rules()}}'}},
   {{'role': 'assistant', 'content': story_key}}]
 def hosting_append_messages(self):
  if known: return [{{'role': 'user', 'content': known}}]
  else: return [{{'role': 'user', 'content': f'{{solver}}!'}}]"""
    found = texts.extract(code.encode())
    assert found.keys() == SUITE.texts.keys()
    assert found["briefing"] == ["{truth} R {{}}", "{story_keys}"]
    assert (found["merge"], found["question"]) == ("Join {facts}", "{question}!")


def test_it_asks_for_a_host():
    done = cli("run", "agentbench/puzzles", "--model", "baseline/silent", code=2)
    assert "--user-model" in done.stderr


def test_gold_finds_every_point_of_the_real_puzzles(mirror):
    pytest.importorskip("openpyxl", reason="needs the extra `agentbench`")
    test, dev = pickle.loads(pickle.dumps(SUITES))
    run = callgauge.run([test.name, dev.name], "baseline/gold", user_model="baseline/gold")
    episodes = list(run.episodes())
    assert len(episodes) == test.size + dev.size == 70
    assert {one.task: one.verdict.score for one in episodes if not one.passed} == {"27": 6 / 11}
    assert list(test.defects) == ["27"]
    assert run.scores[test.name].score == pytest.approx(run.scores[test.name].ceiling)
    assert sum(task.data.lines for task in test.tasks("prompt")) == 234


@pytest.mark.slow
def test_the_embedded_model_completes_a_short_game(small_model, mirror, monkeypatch):
    monkeypatch.setattr(environment, "ROUNDS", 2)
    episode = embedded_episode(
        "agentbench/puzzles", small_model, tasks="0", user_model="baseline/silent"
    )
    assert episode.usage["agent"].replies == 2
