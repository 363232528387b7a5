"""Importing and exporting the files of BFCL's official tool."""

import json
from pathlib import Path

import pytest

import callgauge
from callgauge import InputError
from callgauge.api.bfcl_export import export_bfcl
from callgauge.api.bfcl_import import import_bfcl
from tests.support import cli, write_lines
from tests.support.server import completion, error

pytestmark = pytest.mark.usefixtures("bfcl")

AREA = {"calculate_triangle_area": {"base": 10, "height": 5}}


def results(category, *lines, model="m", group="non_live"):
    folder = Path("official/result", model, group)
    folder.mkdir(parents=True, exist_ok=True)
    return write_lines(folder / f"BFCL_v4_{category}_result.json", *lines)


def lines_of(file):
    return [json.loads(line) for line in file.read_text().splitlines()]


def test_the_sample_imports_with_its_official_verdicts_but_errors_stay_errors(shared):
    sample = shared / "conformance/bfcl-results-sample"
    assert "14 tasks scored, 2 errors" in cli("import", "bfcl", sample).stdout
    for name, mode in (("sample-model", "prompt"), ("sample-model-FC", "fc")):
        files = (sample / "score" / name).rglob("*.json")
        failed = {line["id"] for file in files for line in lines_of(file)[1:]}
        episodes = list(callgauge.load_run(name).episodes())
        errors = {one.task for one in episodes if one.fault}
        assert errors == {"irrelevance_2", "live_simple_2-2-0"}
        assert {one.task for one in episodes if not one.passed} == failed | errors
        assert {one.mode for one in episodes} == {mode}
        assert callgauge.load_run(name).summary.usage["agent"].input == 31 * 120


@pytest.mark.parametrize("mode", ["fc", "prompt"])
def test_an_export_imports_as_the_same_episodes(server, mode):
    pytest.importorskip("html2text", reason="needs the extra `web`")
    suites = ["bfcl", *["bfcl/format_sensitivity"] * (mode == "prompt")]
    run = callgauge.run(suites, "baseline/gold", mode=mode, limit=1, search=server.origin)
    files = {file.as_posix() for file in export_bfcl(run, "out", model="a/b")}
    assert "out/result/a_b/agentic/memory/kv/BFCL_v4_memory_kv_prereq_result.json" in files
    assert "out/result/a_b/live/BFCL_v4_live_irrelevance_result.json" in files
    (imported,) = import_bfcl("out")
    assert imported.name == "a_b"
    assert [(one.key, one.verdict, one.transcript) for one in imported.episodes()] == [
        (one.key, one.verdict, one.transcript) for one in run.episodes()
    ]
    assert imported.scores["bfcl"].score == run.scores["bfcl"].score


def test_an_export_leaves_out_errors_and_later_trials_and_overwrites_nothing(server):
    server.script(error(400), completion("No."))
    options = {"base_url": server.url, "limit": 2, "trials": 2, "concurrency": 1, "name": "r"}
    callgauge.run("bfcl/irrelevance", "openai/org/m", **options)
    assert "--output" in cli("export", "r", "--format", "bfcl", code=2).stderr
    said = cli("export", "r", "--format", "bfcl", "-o", "out").stderr
    (file,) = Path("out").rglob("*.json")
    assert file == Path("out/result/org_m-FC/non_live/BFCL_v4_irrelevance_result.json")
    (line,) = lines_of(file)
    assert (line["result"], line["input_token_count"]) == ("No.", 10)
    assert "Left out 1 episode" in said
    assert "Left out 2 episodes" in said
    with pytest.raises(InputError, match="exists"):
        export_bfcl("r", "out")
    with pytest.raises(InputError, match="no scored episode of BFCL"):
        export_bfcl(callgauge.run("toy/few", "baseline/silent"), "out")


def test_other_handlers_forms_are_read_and_a_differing_verdict_is_reported(caplog):
    lines = [{"id": "simple_python_0", "result": [AREA], "latency": float("nan")}]
    results("simple_python", *lines, {"id": "simple_python_1", "result": ["Sorry."]})
    results("exec_simple")
    Path("official/score/m").mkdir(parents=True)
    write_lines(Path("official/score/m/BFCL_v4_simple_python_score.json"), {"accuracy": 1})
    (run,) = import_bfcl("official/result/m", name="mine")
    assert (run.name, run.scores["bfcl/simple_python"].score) == ("mine", 0.5)
    assert "differ on 1 task, such as simple_python_1" in caplog.text
    assert "exec_simple" in caplog.text
    with pytest.raises(InputError, match="exists"):
        import_bfcl("official", name="mine")


def test_replies_that_do_not_fit_the_turns_get_no_score():
    own_syntax = {"id": "multi_turn_base_0", "result": [["<call>ls</call>", "Done."]] * 4}
    cut_short = {"id": "multi_turn_base_1", "result": [["[ls()]"]]}
    results("multi_turn_base", own_syntax, cut_short, group="multi_turn")
    (run,) = import_bfcl("official")
    assert ["do not fit" in one.fault.message for one in run.episodes()] == [True, True]
    assert callgauge.rescore(run.path).rescored == 0
    (closed,) = import_bfcl("official", name="closed", errors="zero")
    assert (closed.status, closed.scores["bfcl/multi_turn_base"].score) == ("complete", 0)


def test_a_memory_question_is_scored_without_its_conversations():
    line = {"id": "memory_kv_0-customer-0", "result": [["Michael"]]}
    results("memory_kv", line, group="agentic/memory/kv")
    (run,) = import_bfcl("official")
    assert (run.name, [one.passed for one in run.episodes()]) == ("m", [True])


@pytest.mark.parametrize(
    ("line", "complaint"),
    [
        ({"id": "simple_python_999", "result": ""}, "line 2: Unknown task"),
        ({"id": "simple_python_0", "result": ""}, "line 2 repeats"),
        ({"id": "simple_python_1"}, "line 2: a result needs"),
        ({"id": "simple_python_1", "result": 7}, "line 2: the reply 7"),
        ([], "line 2: not a JSON object"),
    ],
)
def test_one_bad_line_stores_nothing(line, complaint, runs):
    good = {"id": "simple_python_0", "result": [AREA]}
    results("simple_python", good, model="a")
    results("simple_python", good, line, model="b")
    with pytest.raises(InputError, match=complaint):
        import_bfcl("official")
    assert not runs.exists()


def test_a_folder_without_results_is_refused():
    assert "no files named" in cli("import", "bfcl", "nowhere", code=2).stderr
