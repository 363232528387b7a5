"""Importing and exporting the files of BFCL's official tool."""

import json
from pathlib import Path

import pytest

import callgauge
from callgauge import InputError
from callgauge.interop.bfcl import published
from callgauge.interop.bfcl.exporter import export_bfcl
from callgauge.interop.bfcl.importer import import_bfcl
from tests.support import cli, write_lines
from tests.support.server import Answer, completion, error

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


GRANITE = "ibm-granite_granite-4.0-350m"
LLAMA = "meta-llama_Llama-3.1-8B-Instruct-FC"
FACTORIAL = '{"name": "math.factorial", "arguments": {"number": 5}}'
AS_LLAMA = FACTORIAL.replace("arguments", "parameters")
AS_XML = "<function=math.factorial><parameter=number>5</parameter></function>"


def tagged(*items):
    return "\n".join(f"<tool_call>\n{item}\n</tool_call>" for item in items)


@pytest.mark.parametrize(
    ("model", "reply", "mode", "passes"),
    [
        (GRANITE, tagged(FACTORIAL), "fc", True),
        (GRANITE, tagged("{", FACTORIAL), "fc", True),
        (GRANITE, tagged("{}", FACTORIAL), "fc", False),
        (GRANITE, tagged(FACTORIAL).replace("\n", ""), "fc", False),
        (GRANITE, tagged(FACTORIAL.replace(".", "_")), "fc", False),
        (LLAMA, f"<|python_tag|>{AS_LLAMA}", "fc", True),
        (LLAMA, f"{AS_LLAMA},", "fc", True),
        (LLAMA, f"{AS_LLAMA} Done.", "fc", False),
        ("meta-llama_Llama-3.2-1B-Instruct-FC", "[math.factorial(number=5)]", "prompt", True),
        ("Salesforce_xLAM-2-1b-fc-r", f"[{FACTORIAL}]", "fc", True),
        ("MadeAgents_Hammer2.1-7b", f"```\n[{FACTORIAL}]\n```", "fc", True),
        ("tiiuae_Falcon3-1B-Instruct-FC", f"<tool_call>[{FACTORIAL}]</tool_call>", "fc", True),
        ("katanemo_Arch-Agent-3B", [{"math.factorial": {"number": 5}}], "fc", True),
        ("microsoft_phi-4", "```python\n[math.factorial(number=5)]\n```", "prompt", True),
        ("Qwen_Qwen3-8B", tagged(FACTORIAL), "prompt", False),
        ("gpt-4.1-2025-04-14-FC", tagged(FACTORIAL), "fc", False),
        ("gpt-4.1-2025-04-14-FC", [{"math.factorial": '{"number": 5}'}], "fc", False),
        ("mine", [{"tool_name": "math_factorial", "parameters": {"number": 5}}], "fc", True),
        ("mine", [{"math.factorial": {"number": 5}}], "fc", True),
        ("mine", f"[TOOL_CALLS][{FACTORIAL}]", "fc", True),
        ("mine", AS_XML, "fc", True),
        ("mine-FC", "math.factorial(number=5)", "prompt", True),
    ],
)
def test_raw_replies_get_the_verdict_of_their_official_handler(model, reply, mode, passes):
    results("simple_python", {"id": "simple_python_1", "result": reply}, model=model)
    (run,) = import_bfcl("official")
    assert [(one.mode, one.passed) for one in run.episodes()] == [(mode, passes)]


def test_a_call_is_read_even_in_a_task_that_offers_no_function():
    line = {"id": "live_irrelevance_122-9-2", "result": tagged(FACTORIAL)}
    results("live_irrelevance", line, model=GRANITE, group="live")
    assert import_bfcl("official")[0].scores["bfcl/live_irrelevance"].score == 0


def test_a_guessed_syntax_is_named_and_the_users_mode_comes_first(caplog):
    results("simple_python", {"id": "simple_python_1", "result": tagged(FACTORIAL)})
    (run,) = import_bfcl("official", mode="prompt")
    assert run.scores["bfcl/simple_python"].score == 0
    import_bfcl("official", name="guessed")
    assert caplog.text.count("in the syntax hermes") == 1


def test_a_model_whose_decoder_is_lacking_gets_no_score():
    line = {"id": "irrelevance_0", "result": "f\n{}"}
    results("irrelevance", line, model="THUDM_glm-4-9b-chat")
    (run,) = import_bfcl("official")
    assert run.scores["bfcl/irrelevance"].score is None


def test_raw_conversations_import_and_pair_with_a_run():
    run = callgauge.run(["bfcl/multi_turn_base", "bfcl/parallel"], "baseline/gold", limit=3)

    def raw(stored):
        if isinstance(stored, str) or not isinstance(stored[0], dict):
            return stored if isinstance(stored, str) else [raw(one) for one in stored]
        calls = (pair for call in stored for pair in call.items())
        return tagged(*(f'{{"name": "{name}", "arguments": {given}}}' for name, given in calls))

    for file in export_bfcl(run, "out"):
        write_lines(file, *(line | {"result": raw(line["result"])} for line in lines_of(file)))
    (imported,) = import_bfcl("out")
    assert [(one.key, one.passed) for one in imported.episodes()] == [
        (one.key, True) for one in run.episodes()
    ]
    assert json.loads(cli("compare", run.path, imported.path, "--json").stdout)["difference"] == 0


def test_v3_gives_the_tasks_that_v4_kept_and_counts_the_rest(caplog):
    def v3(kind, category, *lines):
        (folder := Path("official", kind, "m")).mkdir(parents=True, exist_ok=True)
        write_lines(folder / f"BFCL_v3_{category}_{kind}.json", *lines)

    v3("result", "multi_turn_base", {"id": "multi_turn_base_0", "result": [["No."]]})
    with pytest.raises(InputError, match="1 task of v3"):
        import_bfcl("official")
    v3("result", "simple", {"id": "simple_0", "result": [AREA]}, {"id": "simple_1", "result": ""})
    v3("score", "simple", {"accuracy": 0.5}, {"id": "simple_1"})
    gone = [{"id": f"live_relevance_{n}-{n}-0", "result": ""} for n in (3, 3, 17)]
    v3("result", "live_relevance", *gone)
    (run,) = import_bfcl("official")
    verdicts = {one.task: one.passed for one in run.episodes()}
    assert verdicts == {"simple_python_0": True, "simple_python_1": False}
    assert "left out 4 tasks of v3" in caplog.text
    assert "differ" not in caplog.text


@pytest.fixture
def archive(server, monkeypatch, tmp_path):
    """A stand-in with one of granite's categories. The wheel is in memory by now."""
    line = {"id": "simple_python_1", "result": tagged(FACTORIAL)}
    files = {
        f"/result/{GRANITE}/non_live/BFCL_v4_simple_python_result.json": json.dumps(line),
        f"/score/{GRANITE}/non_live/BFCL_v4_simple_python_score.json": json.dumps(line),
    }
    published.handlers.registry()
    monkeypatch.setenv("CALLGAUGE_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("CALLGAUGE_MIRROR", str(tmp_path / "mirror"))
    monkeypatch.setattr(published, "URL", server.origin)
    server.answer = lambda seen: (
        files[seen.path].encode() if seen.path in files else Answer("", 404)
    )
    return server


def test_a_published_model_is_fetched_once_with_its_scores(archive, caplog):
    (run,) = import_bfcl(published="ibm-granite/Granite-4.0-350M")
    assert (run.name, run.scores["bfcl/simple_python"].score) == (GRANITE, 1)
    assert "differ on 1 task" in caplog.text
    asked = [seen.path for seen in archive.seen]
    assert f"/result/{GRANITE}/agentic/memory/kv/BFCL_v4_memory_kv_prereq_result.json" in asked
    assert "1 task scored" in cli("import", "bfcl", "--published", GRANITE, "--name", "b").stdout
    assert len(archive.seen) == len(asked)


@pytest.mark.parametrize(
    "answer",
    [
        Answer("", 500),
        b"<html>Sign in",
        Answer(b"{}\n", headers={"content-length": 99, "connection": "close"}),
    ],
)
def test_a_bad_download_is_not_kept(archive, answer):
    working, archive.answer = archive.answer, lambda seen: answer
    with pytest.raises(InputError, match="Cannot fetch"):
        import_bfcl(published=GRANITE)
    archive.answer = working
    assert import_bfcl(published=GRANITE)[0].summary.episodes.scored == 1


@pytest.mark.parametrize("model", ["ibm-granite/granite-4.0-35m", f"../{GRANITE}"])
def test_an_unknown_model_gets_the_nearest_names(archive, model):
    with pytest.raises(InputError, match=f"Nearest: {GRANITE}"):
        import_bfcl(published=model)


def test_the_mirror_stands_for_the_archive(archive, tmp_path):
    results("irrelevance", {"id": "irrelevance_0", "result": "No."})
    (parent := tmp_path / "mirror/HuanzhiMao/BFCL-Result").mkdir(parents=True)
    Path("official").rename(parent / "2025-12-16")
    assert import_bfcl(published="m")[0].summary.episodes.scored == 1
    assert archive.seen == []
    assert "either" in cli("import", "bfcl", code=2).stderr
