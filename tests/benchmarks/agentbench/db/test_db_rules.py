import hashlib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from callgauge.benchmarks.agentbench.db import answers
from callgauge.benchmarks.agentbench.db.environment import Querying, digest
from callgauge.benchmarks.agentbench.db.suites import SUITES
from callgauge.benchmarks.agentbench.db.tasks import Problem, _table
from callgauge.sandbox.sql import SQLite, Table
from tests.support.agentbench import call, outcome, play

TABLE = Table("t", ["name", "age"], [["Ann", "30"], ["Bo", "4"]])
QUESTION = Problem("Who is 4?", "The table is t.", TABLE, ["Bo"])
DELETE = "DELETE FROM t WHERE name = 'Bo'"
WRITE = Problem("Remove Bo.", "", TABLE, [DELETE], digest(["Ann,30"]))


@pytest.mark.parametrize(
    ("answer", "label", "agrees"),
    [
        (["1,976", " '2' "], ["2.009", "1976"], True),
        (["2.02"], ["2"], False),
        (["1", "1"], ["1"], False),
        (["a", "a"], ["a"], True),
        (["A"], ["a"], False),
        (["a, b"], ["a b"], True),
        (["12 %"], ["12"], True),
        (["1,976%"], ["1976"], False),
        *((nothing, ["none"], True) for nothing in (None, "", ["NaN"], ["-inf"], 0)),
        ([], ["0"], False),
        ([["a"]], ["a"], False),
        ("[('a',), ('b', 'c')]", ["a"], True),
        (" [('a',), ('b', 'c')]", ["a"], False),
        ("['a', ('b',)]", ["b", "a"], True),
        ("[(Ann,)]", ["Ann"], True),
        ("[Ann, 'Bo, Jr',, ]", ["Ann", "Bo Jr", "0"], True),
        ("[1+1]", ["2"], False),
    ],
)
def test_function_calling_answers(answer, label, agrees):
    assert answers.fc_agrees(answer, label) == agrees


@pytest.mark.parametrize(
    ("answer", "label", "agrees"),
    [
        (' ["2"]', ["2.0"], True),
        (" [2.001]", ["2"], False),
        (' ["1,976"]', ["1976"], False),
        (' ["b", "a", "a"]', ["a", "b"], True),
        (" [1, 2]", ["1", "2"], False),
        (" 2", ["2"], True),
        (" Ann", ["Ann"], False),
        ("Ann", ["Ann"], True),
        (' "ab"', ["a", "b"], True),
        (" [[1], [2]]", ["1"], False),
        (" [len('ab')]", ["2"], False),
    ],
)
def test_the_paper_s_answers(answer, label, agrees):
    assert answers.paper_agrees(answer, label) == agrees


@given(st.text("[](),'\" 1a.%-e\\\0", max_size=20))
def test_no_answer_raises_or_passes_by_accident(text):
    for answer in (text, f"[{text}]"):
        assert not answers.fc_agrees(answer, ["zebra"])
        assert not answers.paper_agrees(answer, ["zebra"])


def test_the_digest_is_of_sorted_row_hashes():
    rows = sorted(hashlib.md5(row).hexdigest()[:5] for row in (b"a,1", b"b,2"))
    assert digest(["b,2", "a,1"]) == hashlib.md5(",".join(rows).encode()).hexdigest()


def test_invalid_tables_are_what_a_server_makes_of_them():
    def table(names, rows, mode="prompt"):
        return _table("t", {"columns": [{"name": name} for name in names], "rows": rows}, mode)

    assert table(["a", "A"], []) is table(["a", ""], []) is None
    assert table(["a"], [[1], [1, 2]]).rows == []
    assert (table(["a"], [[None]]).rows, table(["a"], [[None]], "fc").rows) == (
        [[None]],
        [["None"]],
    )


def episode(problem, *replies, mode="fc"):
    return play(Querying(problem, mode, SUITES[0].prompts.load("builtin"), (), SQLite()), *replies)


def sql(query):
    return call("execute_sql", {"query": query})


def commit(value):
    return call("commit_final_answer", {"answers": value})


def test_all_calls_run_until_a_commit():
    long = sql(f"SELECT '{'x' * 900}'")
    calls = [
        sql("SELECT age FROM t"),
        long,
        call("x", {}),
        call("x", "{"),
        commit(["Bo"]),
        sql("?"),
    ]
    played = episode(QUESTION, calls)
    assert outcome(played) == (1, "completed")
    assert played.transcript.messages[1].content == (
        "Additional table information about the question: The table is t.\nQuestion: Who is 4?\n"
    )
    assert played.transcript.observations == (
        "[('30',), ('4',)]",
        f"[('{'x' * 797}[TRUNCATED]",
        "Invalid function call. Please call a tool instead.",
        "Error: Failed to parse tool call. Tool call format is incorrect.",
    )


@pytest.mark.parametrize("arguments", [{}, {"answers": 4}, {"answers": {"a": 1}}, "[1]"])
def test_an_answer_that_crashes_upstream_is_a_task_error(arguments):
    assert outcome(episode(QUESTION, call("commit_final_answer", arguments))) == (0, "task error")


def test_a_write_is_judged_by_its_table_once_it_is_committed():
    assert outcome(episode(WRITE, sql(DELETE), sql("ALTER TABLE t ADD x"), commit([])))[0] == 1
    assert outcome(episode(WRITE, commit([DELETE])))[0] == 0
    assert outcome(episode(WRITE, sql("DROP TABLE t"), commit([]))) == (0, "completed")
    assert outcome(episode(WRITE, sql(DELETE), *["."] * 13, commit([]))) == (1, "completed")
    assert outcome(episode(WRITE, sql(DELETE), *["."] * 14, commit([]))) == (
        0,
        "task limit reached",
    )


def test_the_paper_s_protocol():
    def paper(problem, *replies):
        return outcome(episode(problem, *replies, mode="prompt"))

    look, final = (
        "Action: Operation\n```sql\nSELECT\n1\n```",
        'Action: Answer\nFinal Answer: ["Bo"]',
    )
    assert paper(QUESTION, *[look] * 15, final) == (1, "completed")
    assert paper(QUESTION, *[look] * 16, final) == (0, "task limit reached")
    assert paper(QUESTION, "Action: Operation\nSELECT 1") == (0, "agent validation failed")
    assert paper(QUESTION, 'Final Answer: ["Bo"]') == (0, "agent validation failed")
    delete = f"Action: Operation\n```sql\n{DELETE}\n```"
    assert paper(WRITE, delete, "Oops.") == (1, "agent validation failed")
    several = episode(WRITE, delete.replace(DELETE, f"{DELETE}; SELECT 1"), final, mode="prompt")
    assert outcome(several) == (0, "completed")
    assert several.transcript.observations[0].startswith("Commands out of sync")
