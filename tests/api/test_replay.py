import gzip
import json

import pytest

import callgauge
from callgauge import InputError
from tests.support import write_lines

YES = {
    "id": "a",
    "suite": "toy/few",
    "task": "few_0",
    "mode": "fc",
    "replies": [{"content": "yes"}],
}
MARK = {"content": None, "tool_calls": [{"name": "write", "arguments": "{}"}]}


@pytest.fixture
def file(tmp_path):
    return tmp_path / "replies.jsonl"


def test_replies_go_through_the_loop_and_then_run_out(file):
    line = {"suite": "toy/dialogue", "task": "dialogue_0", "mode": "fc"}
    line |= {"replies": [MARK, {"content": "Done."}, MARK], "user_replies": ["More."]}
    (result,) = callgauge.replay(write_lines(file, line))
    assert (result.id, result.score, result.metrics) == (1, 1, {"marks": 2})
    assert result.observations == ("x", "xx")


@pytest.mark.parametrize(
    ("expect", "unmet"),
    [
        ({"score": 1, "reason": "only informative", "observations": []}, []),
        ({"score": 0}, ["score: expected 0, got 1"]),
        ({"metrics": {"marks": 1}}, ["marks: expected 1, got none"]),
        ({"observations": ["x"]}, ["observation 0: expected 'x', got None"]),
        ({"request_sha256": "0"}, ["request_sha256: expected 0, got 9ac3ba00984ccd5f"]),
    ],
)
def test_expectations(file, expect, unmet):
    assert callgauge.replay(write_lines(file, YES | {"expect": expect}))[0].unmet == unmet


def test_each_line_feeds_prerequisites_of_its_own(file):
    line = {"suite": "toy/recall", "task": "recall_0", "mode": "fc"}
    lines = [line | {"replies": [{"content": text} for text in texts]} for texts in ("ab", "cd")]
    lines[1]["replies"].append({"content": "yes"})
    results = callgauge.replay(write_lines(file, *lines))
    assert [(one.score, one.observations) for one in results] == [
        (0, ("a", "b", "")),
        (1, ("c", "d", "yes")),
    ]


def test_in_a_stored_run_repeats_are_trials(file):
    write_lines(file, YES, YES | {"replies": [], "mode": "prompt"}, YES | {"task": "few_1"})
    callgauge.replay(file, name="r")
    run = callgauge.resume("r")
    assert (run.status, run.summary.modes) == ("complete", ("fc", "prompt"))
    assert [(e.task, e.trial, e.passed) for e in run.episodes()] == [
        ("few_0", 0, True),
        ("few_0", 1, False),
        ("few_1", 0, True),
    ]
    with pytest.raises(InputError, match="The run r exists"):
        callgauge.replay(file, name="r")


TEXT = json.dumps(YES | {"id": "é\u2028"}, ensure_ascii=False)


@pytest.mark.parametrize(
    "content",
    [
        f"\n{TEXT}\r\n  \r\n{TEXT}".encode(),
        f"{TEXT}\n".encode("utf-8-sig") * 2,
        f"{TEXT}\r\n{TEXT}\r\n".encode("utf-16"),
        gzip.compress(f"{TEXT}\n{TEXT}\n".encode()),
    ],
    ids=["blank lines", "byte order marks", "UTF-16", "gzip"],
)
def test_files_as_people_save_them(file, content):
    file.write_bytes(content)
    assert [(one.id, one.score) for one in callgauge.replay(file)] == [("é\u2028", 1)] * 2


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("{'id': 1}", "not JSON"),
        ("[" * 99_999, "not JSON"),
        ([[YES]], "not a JSON object"),
        ({"suite": "toy/few", "mode": "fc", "replies": []}, "field `task` is missing"),
        (YES | {"mode": "native"}, "field `mode`: expected `fc` or `prompt`"),
        (YES | {"suite": "toy/fwe"}, "field `suite`: Unknown suite 'toy/fwe'. Nearest: toy/few"),
        (YES | {"suite": "toy/pooled"}, "field `suite`: toy/pooled is a group"),
        (YES | {"task": "few_9"}, "field `task`: Unknown task 'few_9'. Nearest: few_"),
        (YES | {"replies": "yes"}, "field `replies`: expected `array`, got `str`"),
        (
            YES | {"replies": [{"tool_calls": [{"name": "f", "arguments": {}}]}]},
            "field `replies[0].tool_calls[0].arguments`: expected `str`, got `object`",
        ),
        (YES | {"replies": [{"tool_call": []}]}, "unknown field `tool_call`. Did you mean"),
        (YES | {"replies": [{"text": "yes"}]}, "field `replies[0]` has no `content`"),
        (YES | {"expected": {"score": 0}}, "unknown field `expected`. Did you mean `expect`"),
        (YES | {"expect": {"score": "1"}}, "field `expect.score`"),
    ],
    ids=lambda value: str(value)[-40:],
)
def test_a_bad_line_is_named_by_line_and_field(file, runs, line, message):
    file.write_text(f"{json.dumps(YES)}\n\n{line if isinstance(line, str) else json.dumps(line)}\n")
    with pytest.raises(InputError) as caught:
        callgauge.replay(file, name="r")
    assert f"replies.jsonl, line 3: {message}" in str(caught.value)
    assert not runs.exists()


@pytest.mark.parametrize(
    ("content", "message"),
    [(b"", "no lines"), (b'{"id": "\xe9"}', "not UTF-8"), (gzip.compress(b"{}")[:-9], "damaged")],
)
def test_a_bad_file_is_explained(file, content, message):
    file.write_bytes(content)
    with pytest.raises(InputError, match=message):
        callgauge.replay(file)
