import asyncio
import gzip
import json
import pickle
import re

import pytest

import callgauge
from callgauge import InputError
from callgauge.benchmarks.agentbench.kg import (
    embedded,
    endpoint,
    environment,
    freebase,
    sparql,
    texts,
)
from callgauge.benchmarks.agentbench.kg.data import Answer, Question
from callgauge.benchmarks.agentbench.kg.suites import SUITES
from callgauge.core.chat import Message, ToolCall
from callgauge.core.errors import RequestError
from callgauge.core.suite import Task
from tests.support import cli
from tests.support.freebase import write_triples
from tests.support.playing import OVERFLOW, Actor, embedded_episode, play

SUITE = SUITES[0]
FILMS = "film.director.film"
FACTS = [("m.v", FILMS, "m.1"), ("m.v", FILMS, "m.2")]
QUESTION = Question("Which?", {"A. Varda": "m.v"}, (Answer("m.1"),), (), "own")
TASK = Task("0", QUESTION, "", "0")
LISTED = f"Observation: [{FILMS}]"
MADE = "Observation: variable #0, which are instances of film.film"


def calling(*calls):
    written = (
        ToolCall(name, text if isinstance(text, str) else json.dumps(text)) for name, text in calls
    )
    return Message("assistant", "Final Answer: #9", tuple(written))


FOLLOW = ("get_neighbors", {"relation": FILMS, "variable": "A. Varda"})


def program(question):
    """The variable that the reference calls make, or None if the tools refuse one's entity."""
    made = []
    for action in question.actions:
        name, *texts = re.split("[(,]", action.removesuffix(")"))
        first, *rest = (made[int(text[1:])] if text[0] == "#" else text for text in texts)
        if isinstance(first, str) and not first.startswith("m."):
            return None
        if name == "get_neighbors":
            made.append(sparql.follow(first, *rest, ""))
        elif name in ("argmax", "argmin"):
            made.append(sparql.extreme(first, *rest, name == "argmax"))
        elif name in ("intersection", "count"):
            made.append((sparql.count if name == "count" else sparql.intersect)(first, *rest))
    return made[-1]


def witness(question):
    """Facts on which the reference calls lead to the gold answer."""
    if not (variable := program(question)):
        return
    answers = question.gold
    if variable.is_count:
        answers = {f"m.counted{n}" for n in range(int(*answers))}
    for answer in answers:
        names = {0: answer}
        for edge in variable.edges:
            start = edge.start if isinstance(edge.start, str) else f"m.node{edge.start}"
            yield start, edge.relation, names.get(edge.end, f"m.node{edge.end}")
        yield from ((answer, one.attribute, 1) for one in variable.extremes)


def test_the_gold_programs_give_valid_sparql():
    import pyoxigraph

    store = pyoxigraph.Store()
    variables = [one for task in SUITE.tasks("fc") if (one := program(task.data))]
    for variable in variables:
        rows = list(store.query(sparql.values_query(variable)))
        assert [row[0].value for row in rows] == (["0"] if variable.is_count else [])
    assert len(variables) == 145


@pytest.mark.parametrize("mode", ["fc", "prompt"])
@pytest.mark.parametrize("suite", SUITES, ids=lambda suite: suite.name)
def test_gold_passes_all_but_the_defects_on_facts_made_to_fit(suite, mode, monkeypatch, tmp_path):
    import pyoxigraph

    async def select(query):
        return [sparql.plain(row[0].value) for row in store.query(query)]

    monkeypatch.setattr(freebase, "select", select)
    suite, failed = pickle.loads(pickle.dumps(suite)), set()
    for task in suite.tasks(mode):
        store = pyoxigraph.Store()
        store.load(path=write_triples(tmp_path / "witness.nt", witness(task.data)))
        if play(suite, task, suite.gold(task, mode).agent, mode).verdict.score < 1:
            failed.add(task.id)
    assert (failed, len(suite.tasks(mode))) == (set(suite.defects), suite.size)


def test_function_calling_runs_every_call_and_scores_exact_match(serve):
    serve(FACTS)
    bad = [
        ("fly", {}),
        ("count", {"x": "#0"}),
        ("count", {"variable": 0}),
        ("count", "[]"),
        ("count", "{"),
    ]
    agent = Actor([calling(FOLLOW, *bad), "Observation: Final Answer: #0", "Find Answer: #0"])
    episode = play(SUITE, TASK, agent, "fc")
    assert agent.heard[0] == "Which?\nEntities: [A. Varda]"
    assert agent.heard[2].startswith("No valid function calls found!")
    assert episode.transcript.observations[0] == MADE
    starts = [text.split()[0] for text in episode.transcript.observations[1:]]
    assert starts == ["Provide", "Arguments", "Arguments", "Arguments", "Error"]
    assert (episode.verdict.score, episode.verdict.finish) == (0, "completed")
    assert episode.verdict.metrics == {"f1": 2 / 3, "exact_match": 0, "answered": 1}
    ids = [call.id for message in agent.requests[1].messages for call in message.tool_calls]
    answered = [one.tool_call_id for one in agent.requests[1].messages if one.role == "tool"]
    assert list(dict.fromkeys(ids)) == answered


def test_the_papers_protocol_reads_one_action_and_scores_f1(serve):
    serve(FACTS)
    follow = f"get_neighbors(A. Varda , {FILMS})"
    agent = Actor(
        [
            "Action: get_relations(",
            f"Action: {follow}",
            "Action 2: fly(x) get\\_relations(A. Varda)\nAction: count(#0)\nObservation: []",
            f"Thought: count(#0)\nAction: {follow}",
            "Action: intersection(variable #0, x)",
            "Action: nothing",
            "Hm.",
            "Final Answer: #1",
            "Action: count(#0)\nFinal Answer: #0",
        ]
    )
    verdict = play(SUITE, TASK, agent).verdict
    starts = [
        "A new question: Which?",
        "I may make a syntax error when calling get_relations",
        f"get_neighbors(A. Varda, {FILMS}) cannot be executed. You may",
        *(LISTED, MADE),
        "intersection(variable #0, x) cannot be executed. The two",
        *("Function is not executed!", "No executable function found!", "Invalid variable id!"),
    ]
    assert [text[: len(start)] for text, start in zip(agent.heard, starts, strict=True)] == starts
    assert (
        agent.requests[3]
        .messages[-2]
        .content.endswith("get_relations(A. Varda)\nAction: count(#0)\n")
    )
    assert (verdict.score, verdict.metrics["exact_match"]) == (2 / 3, 0)


@pytest.mark.parametrize(
    ("replies", "finish", "rounds"),
    [
        (["Final Answer: #0"], "agent validation failed", 1),
        ([calling(FOLLOW), f"Final Answer: #{'9' * 5000}"], "agent validation failed", 2),
        ([calling(FOLLOW)] * 20, "task limit reached", 15),
        ([calling(FOLLOW), OVERFLOW], "agent context limit", 2),
    ],
)
def test_an_episode_without_an_answer_scores_0(serve, replies, finish, rounds):
    serve(FACTS)
    episode = play(SUITE, TASK, agent := Actor(replies), "fc")
    assert (episode.verdict.finish, len(agent.requests)) == (finish, rounds)
    assert {episode.verdict.score, *episode.verdict.metrics.values()} == {0}


def test_a_count_of_an_extreme_is_a_wrong_answer_and_no_error(serve):
    serve([*FACTS, ("m.1", "film.film.initial_release_date", 1962)])
    latest = ("argmax", {"variable": "#0", "attribute": "film.film.initial_release_date"})
    calls = calling(FOLLOW, latest, ("count", {"variable": "#1"}))
    assert play(SUITE, TASK, [calls, "Final Answer: #1"], "fc").passed
    verdict = play(SUITE, TASK, [calls, "Final Answer: #2"], "fc").verdict
    assert (verdict.score, verdict.finish) == (0, "agent validation failed")


@pytest.mark.parametrize(
    ("fault", "attempts", "is_fatal"),
    [
        ((503, {}, b""), 3, False),
        ((400, {}, b""), 1, False),
        ((200, {}, b"<html>"), 1, False),
        ((200, {"X-SQL-State": "S1TAT"}, b'{"results": {"bindings": []}}'), 1, False),
        ((401, {}, b""), 1, True),
        ((302, {"location": "/elsewhere"}, b""), 1, True),
    ],
)
def test_an_endpoint_that_fails_leaves_no_score(serve, fault, attempts, is_fatal):
    server = serve(FACTS)
    server.fault = lambda query: fault
    episode = play(SUITE, TASK, ["Action: get_relations(m.v)"])
    assert (episode.verdict, episode.fault.fatal, len(server.queries)) == (None, is_fatal, attempts)


def test_a_run_keeps_the_endpoints_answers_and_none_of_its_secrets(serve, monkeypatch, runs):
    server = serve(witness(SUITE.tasks("fc")[0].data))
    url = server.url.replace("//", "//me:hunter2@") + "?key=hunter2"
    monkeypatch.setenv("CALLGAUGE_FREEBASE", url)
    server.fault = lambda query: (400, {}, url.encode()) if len(server.queries) == 5 else None
    broken = callgauge.run(SUITE.name, "baseline/gold", tasks="0", name="r")
    assert [one.verdict for one in broken.episodes()] == [None]
    printed = cli("show", "r", "--task", "0").stdout + cli("resume", "r").stdout
    assert "HTTP 400" in printed
    assert "not comparable" in printed
    assert server.queries.count(server.queries[2]) == 1
    assert set(server.requests) == {("/sparql?key=hunter2", "Basic bWU6aHVudGVyMg==")}
    assert "hunter2" not in printed
    assert not any(b"hunter2" in file.read_bytes() for file in runs.iterdir())
    monkeypatch.delenv("CALLGAUGE_FREEBASE")
    played = callgauge.load_run("r").summary.fingerprints[SUITE.name]["freebase"]
    assert callgauge.rescore("r").changes == []
    assert callgauge.load_run("r").summary.fingerprints[SUITE.name]["freebase"] == played
    assert callgauge.load_run("r").scores[SUITE.name].score == 1


def test_only_an_endpoint_that_is_seen_to_be_large_counts_as_freebase(serve, monkeypatch):
    monkeypatch.setattr(endpoint, "ENOUGH_TYPES", 3)

    def label(types, fault=None):
        server = serve((f"m.{n}", "type.object.type", "t") for n in range(types))
        server.fault = lambda query: fault if "COUNT" in query else None
        return SUITE.fingerprint()["freebase"], "not comparable" in " ".join(SUITE.caveats("fc"))

    assert label(5) == ("full", False)
    assert label(2) == ("subset with 2 types", True)
    assert label(5, (500, {}, b"")) == ("unknown size", True)


def test_a_dead_endpoint_stops_a_run_before_it_starts(serve):
    serve(FACTS).__exit__()
    with pytest.raises(InputError, match=r"cannot be reached.*CALLGAUGE_FREEBASE"):
        callgauge.run(SUITE.name, "baseline/silent")


@pytest.mark.parametrize(
    ("name", "content", "complaint"),
    [
        ("", None, "53 GB"),
        ("ftp://me:hunter2@localhost/sparql", None, "neither an http"),
        ("x" * 5000, None, "neither an http"),
        ("facts.csv", b"", "must end in"),
        ("facts.nt", b"not RDF", "cannot be read as RDF"),
        ("facts.nt.gz", b"not gzip", "cannot be read as RDF"),
        ("facts.nt.gz", gzip.compress(b"# Cut short." * 9)[:-9], "cannot be read as RDF"),
    ],
    ids=range(7),
)
def test_a_bad_setting_is_explained(monkeypatch, tmp_path, name, content, complaint):
    if content is not None:
        (tmp_path / name).write_bytes(content)
    monkeypatch.setenv("CALLGAUGE_FREEBASE", name)
    with pytest.raises(InputError, match=complaint) as raised:
        callgauge.run(SUITE.name, "baseline/silent")
    assert "hunter2" not in str(raised.value)


def test_a_file_is_labelled_by_its_content(tmp_path):
    plain = write_triples(tmp_path / "facts.nt", witness(SUITE.tasks("fc")[0].data))
    (packed := tmp_path / "facts.nt.gz").write_bytes(gzip.compress(plain.read_bytes()))
    (tmp_path / ".env").write_text("CALLGAUGE_FREEBASE=facts.nt.gz")
    assert callgauge.run(SUITE.name, "baseline/gold", tasks="0").scores[SUITE.name].score == 1
    assert "not comparable" in SUITE.caveats("fc")[-1]
    before = SUITE.fingerprint()
    packed.write_bytes(gzip.compress(b""))
    assert SUITE.fingerprint() != before


def test_the_embedded_store_survives_an_endless_query_and_a_cancelled_one(tmp_path, monkeypatch):
    monkeypatch.setattr(embedded, "SECONDS", 0.5)
    file = write_triples(tmp_path / "facts.nt", [("m.v", FILMS, f"m.{n}") for n in range(300)])
    endless = f"SELECT (COUNT(*) AS ?n) {{ {' '.join(f'?a ?b ?c{n} .' for n in range(6))} }}"
    quick = "SELECT (COUNT(*) AS ?n) { ?a ?b ?c }"

    async def main():
        with pytest.raises(RequestError, match=r"took over 0\.5 seconds"):
            await embedded.select(file, endless)
        first = await embedded.select(file, quick)
        with pytest.raises(TimeoutError):
            await asyncio.wait_for(embedded.select(file, endless), 0.05)
        return first, await embedded.select(file, quick)

    assert asyncio.run(main()) == (["300"], ["300"])


def test_official_texts_are_read_without_running_their_files():
    own = SUITE.texts
    listed = [{"function": tool.document()} for tool in texts.tools(own)]
    example = [
        {"role": turn["role"], "content": turn["content"]}
        | (
            {"tool_calls": [{"function": {key: turn[key] for key in ("name", "arguments")}}]}
            if "name" in turn
            else {}
        )
        for turn in own["example"]
    ]
    fc = f"1 / 0\nINSTRUCTIONS = 'In {{max_round}}'\nTOOLS = {listed}\nONE_SHOT = {example}"
    found = texts.extract(fc.encode(), b"INSTRUCTIONS = 'Go'\nONE_SHOT = ['Q', 'A']")
    assert (found.keys(), texts.tools(found)) == (own.keys(), texts.tools(own))
    assert texts.opening(found, "fc", 15) == [
        Message("system", "In 15"),
        *texts.opening(own, "fc", 15)[1:],
    ]
    assert [one.content for one in texts.opening(found, "prompt", 15)[::2]] == ["Go", "Q"]


@pytest.mark.slow
def test_the_embedded_model_completes_a_short_episode(small_model, serve, monkeypatch):
    monkeypatch.setattr(environment, "ROUNDS", 2)
    serve(FACTS)
    assert (
        embedded_episode(SUITE.name, small_model, tasks="0", mode="prompt").usage["agent"].replies
        == 2
    )
