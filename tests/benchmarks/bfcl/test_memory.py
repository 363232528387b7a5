import json
import math

import pytest

import callgauge
from callgauge.benchmarks.bfcl.agentic import checks
from callgauge.benchmarks.bfcl.agentic.memory import key_value
from callgauge.core.verdict import Kind
from tests.support.server import completion, error

TURNS = 24
"""Of the notetaker's earlier conversations."""


@pytest.fixture
def embedding(extras):
    from callgauge.benchmarks.bfcl.agentic.memory import embedding

    return embedding


@pytest.fixture
def results(play):
    """What some calls give in the first conversation."""

    def run(backend, *calls):
        result = play(f"memory_{backend}", f"memory_{backend}_0-customer-0", list(calls))
        return [json.loads(text) if text[0] == "{" else text for text in result.observations]

    return run


@pytest.mark.parametrize(
    ("text", "official", "strict"),
    [
        ("{'answer': 'St. John\\'s', 'context': 'x'}", False, False),
        ("{'answer': 'St. John's', 'context': 'x'}", True, True),
        ('```json\n{"answer": "st john\'s.", "context": "x"}\n```', True, True),
        ("{'answer': 35}", True, True),
        ("{'answer': '1, 2, 35', 'context': 'x'}", True, False),
        ("{'answer': 'I do not know', 'context': 'Perhaps 35'}", True, False),
        ("It is 35.", True, False),
        ("{'answer': '350'}", False, False),
        ("", False, False),
    ],
)
def test_the_official_check_searches_the_text_and_the_strict_one_the_field(text, official, strict):
    answers = ["St. John's", "35"]
    assert (checks.official(text, answers) is None) == official
    assert (official and checks.strict(text, answers) is None) == strict


def test_key_value_memory_has_its_limits(results):
    adds = [("core_memory_add", {"key": f"k_{n}", "value": n}) for n in range(8)]
    *_, full, bad_key, too_long, value, wrong = results(
        "kv",
        *adds,
        ("archival_memory_add", {"key": "Bad key", "value": ""}),
        ("core_memory_replace", {"key": "k_1", "value": "x" * 301}),
        ("core_memory_retrieve", {"key": "k_1"}),
        ("core_memory_add", {"key": "k"}),
    )
    assert "Core memory is full" in full["error"]
    assert "snake_case" in bad_key["error"]
    assert "less than 300" in too_long["error"]
    assert value == {"value": "1"}
    assert "MemoryAPI_kv.core_memory_add() missing 1 required" in wrong


def test_keys_are_ranked_by_bm25_plus():
    scores = key_value.bm25_plus("Name nothing", ["user_name", "user_age"])
    assert scores == pytest.approx([2 * math.log(3), math.log(3)])


def test_a_summary_cannot_grow_without_bound(results):
    grow = ("memory_replace", {"old_text": "", "new_text": "y" * 10_000})
    _, refused, kept = results(
        "rec_sum", ("memory_update", {"text": "x" * 10_000}), grow, ("memory_retrieve", {})
    )
    assert "too long after replacing" in refused["error"]
    assert kept == {"memory_content": "x" * 10_000}


def test_half_a_character_in_memory_can_be_stored(bfcl, server):
    server.script(completion(calls=[("memory_append", '{"text": "a\\ud83d"}')]), completion("Ok."))
    task = "memory_rec_sum_154-notetaker-24"
    run = callgauge.run("bfcl/memory_rec_sum", "openai/m", base_url=server.url, tasks=task)
    assert run.status == "complete"
    assert "a?" in server.seen[-1].body["messages"][0]["content"]


@pytest.mark.slow
def test_vector_memory_finds_by_meaning(results, embedding):
    texts = ["My dog is called Rex.", "The invoice is due in March.", "I drink espresso."]
    *_, found = results(
        "vector",
        *(("archival_memory_add", {"text": text}) for text in texts),
        ("archival_memory_remove", {"vec_id": 0}),
        ("archival_memory_retrieve", {"query": "favourite coffee", "top_k": 9}),
    )
    assert [one["id"] for one in found["result"]] == [2, 1]
    # From sentence-transformers, with the original weights.
    assert found["result"][0]["similarity_score"] == pytest.approx(0.5129485, abs=1e-5)
    too_long = "coffee and tea, " * 200 + "dogs " * 100
    assert embedding.similarities("favourite coffee", [too_long]) == pytest.approx([0.519907], 1e-5)


def test_a_failing_embedding_model_is_no_mistake_of_the_agents(play, embedding, monkeypatch):
    monkeypatch.setattr(embedding, "_embed", lambda text: 1 / 0)
    calls = [("core_memory_add", {"text": "a"}), ("core_memory_retrieve", {"query": "b"})]
    result = play("memory_vector", "memory_vector_0-customer-0", calls)
    assert result.score is None
    assert "embedding model failed" in result.reason


def test_the_step_limit_fails_a_question(play):
    looping = [("memory_retrieve", {})] * 21
    result = play("memory_rec_sum", "memory_rec_sum_154-notetaker-24", *[""] * TURNS, *looping)
    assert (result.score, result.kind) == (0, Kind.LIMIT)


def test_conversations_run_once_a_trial_survive_a_resume_and_count_in_the_usage(bfcl, server):
    def answer(seen):
        messages = seen.body["messages"]
        if len(server.seen) == 10:
            return error(400)
        if len(messages) == 2:  # Both the conversations and the questions write.
            return completion(calls=[("memory_append", '{"text": "<note>"}')])
        return completion("Noted.")

    server.answer = answer
    tasks = ["memory_rec_sum_153-notetaker-23", "memory_rec_sum_154-notetaker-24"]
    options = {"base_url": server.url, "tasks": tasks, "trials": 2, "name": "r"}
    assert callgauge.run("bfcl/memory_rec_sum", "openai/m", **options).status == "incomplete"
    run = callgauge.resume("r")
    assert run.summary.usage["agent"].replies == len(server.seen) - 1 == 2 * (TURNS + 5 + 2 * 2)
    questions = [one for one in run.episodes() if one.is_scored]
    assert [one.transcript.messages[0].content.count("<note>") for one in questions] == [5] * 4
    rescored = callgauge.rescore("r")
    assert (rescored.rescored, rescored.changes, rescored.kept) == (4, [], {})
