"""The real tasks: their counts, the baselines, the aggregation, and the official verdicts."""

import gzip
import json

import pytest

import callgauge
from callgauge import InputError
from callgauge.benchmarks.acebench import BENCHMARK, gold, special, tasks
from callgauge.calls import Call
from callgauge.models.local import weights
from tests.support import cli, cli_json, write_lines
from tests.support.server import completion

SUITES = {suite.name: suite.configure(options={"prompts": "builtin"}) for suite in BENCHMARK.suites}
GROUPS = {group.name: group for group in BENCHMARK.groups}
BUILTIN = ("--prompts", "builtin")


def problems(part):
    for suite in SUITES.values():
        if part in suite.name:
            yield from ((suite, t.id, tasks.decode(t.data)) for t in suite.tasks("prompt"))


def replay(tmp_path, entries, **options):
    lines = (
        {"suite": suite.name, "task": task, "mode": "prompt", "replies": [{"content": text}]}
        for suite, task, text in entries
    )
    file = write_lines(tmp_path / "replies.jsonl", *lines)
    return callgauge.replay(file, prompts="builtin", **options)


def as_text(calls):
    return gold.written(calls, "prompt").content


def test_the_declared_sizes_are_the_real_ones_and_no_two_tasks_share_a_hash(data):
    loaded = {name: suite.tasks("prompt") for name, suite in SUITES.items()}
    assert {name: len({task.id for task in some}) for name, some in loaded.items()} == {
        name: suite.size for name, suite in SUITES.items()
    }
    assert len({task.hash for some in loaded.values() for task in some}) == 2040
    dialogues = [len({t.cluster for t in loaded[n]}) for n, s in SUITES.items() if s.by_cluster]
    assert dialogues == [50] * 4


def test_the_weights_reproduce_the_published_figures():
    (published,) = BENCHMARK.published
    parts = {name: published.scores["/".join(name.split("_")[:1])] for name in SUITES}
    for name, score in published.scores.items():
        total = sum(share * parts[suite] for suite, share in GROUPS[name].weights.items())
        assert total == pytest.approx(score, abs=0.001)
    chinese = sum(share * parts[suite] for suite, share in GROUPS["acebench/zh"].weights.items())
    assert round(chinese, 3) == 0.896


def test_a_dialogue_passes_only_if_all_its_turns_do(data, tmp_path):
    suite = SUITES["acebench/en/normal_multi_turn_user_adjust"]
    dialogues = {}
    for task in suite.tasks("prompt"):
        dialogues.setdefault(task.cluster, []).append(task)
    entries = []
    for pattern in ("11", "101", "00"):
        turns = dialogues.pop(next(k for k, v in dialogues.items() if len(v) == len(pattern)))
        for task, passes in zip(turns, pattern, strict=True):
            text = suite.gold(task, "prompt").agent[0].content if passes == "1" else "No."
            entries.append((suite, task.id, text))
    replay(tmp_path, entries, name="dialogues")
    score = callgauge.load_run("dialogues").scores[suite.name]
    assert round(score.score, 3) == round(score.strict, 3) == 0.333
    assert round(score.metrics["process"], 3) == 0.556


@pytest.mark.slow
@pytest.mark.parametrize("file", ["acebench.jsonl.gz", "acebench-agent.jsonl.gz"])
def test_every_vector_gets_the_official_result(data, shared, file):
    path = shared / "conformance" / file
    results = callgauge.replay(path, prompts="builtin")
    assert [(one.id, one.unmet) for one in results if one.unmet] == []
    with gzip.open(path) as stream:
        expected = [json.loads(line)["expect"]["score"] for line in stream]
    assert [one.score for one in results] == expected


@pytest.mark.slow
@pytest.mark.parametrize("mode", ["prompt", "fc"])
def test_gold_passes_every_task_but_the_known_defects(data, mode):
    groups = [name for name in GROUPS if name.endswith(("normal", "special"))]
    run = callgauge.run(groups, "baseline/gold", mode=mode, prompts="builtin")
    failed = {(one.suite, one.task) for one in run.episodes() if not one.passed}
    assert failed == {(name, task) for name, suite in SUITES.items() for task in suite.defects}
    assert [one.verdict.strict for one in run.episodes()] == [1] * 1940


def test_strict_takes_all_of_upstreams_answers_and_the_official_check_rejects_37(data, tmp_path):
    entries = [(s, t, as_text(p.calls(p.answers()[0]))) for s, t, p in problems("normal")]
    results = replay(tmp_path, entries)
    assert [one.strict for one in results] == [1] * 1640
    assert [one.score for one in results].count(0) == 37


def test_strict_fails_every_wrong_number_and_flipped_boolean(data, tmp_path):
    entries = []
    for suite, task, problem in problems("normal"):
        first, *others = problem.calls(problem.answers()[0])
        for name, value in first.arguments.items():
            if type(value) in (bool, int, float) and len(problem.answers()) == 1:
                wrong = not value if type(value) is bool else value + 7
                changed = Call(first.name, first.arguments | {name: wrong})
                entries.append((suite, task, as_text([changed, *others])))
    results = replay(tmp_path, entries)
    assert sum(one.score for one in results) > 300
    assert not any(one.strict for one in results)


def test_strict_fails_the_canned_reply(data, tmp_path):
    markers = " ".join(special.MARKERS.values())
    entries = [(s, t, f"{markers} {p.question} {p.function}") for s, t, p in problems("special")]
    results = replay(tmp_path, entries)
    assert [one.score for one in results].count(1) >= 299
    assert [one.strict for one in results] == [0] * 300


@pytest.mark.parametrize("mode", ["prompt", "fc"])
def test_silence_scores_nothing_anywhere(data, mode):
    options = {"user_model": "baseline/silent", "mode": mode, "limit": 3, "prompts": "builtin"}
    scores = callgauge.run("acebench", "baseline/silent", **options).scores
    assert {name: (one.score, one.strict) for name, one in scores.items()} == dict.fromkeys(
        [*SUITES, *GROUPS], (0, 0)
    )


def test_a_missing_user_is_named_before_anything_is_fetched_or_spent(server, downloads):
    with pytest.raises(InputError, match=r"agent_multi_turn.*--user-model"):
        callgauge.run("acebench/en", "openai/m", base_url=server.url)
    assert server.seen == downloads == []


@pytest.mark.slow
def test_chinese_survives_a_locale_that_is_not_utf8(data, server):
    question, answer = "我是Eve", "[get_products(merchant_name='达美乐')]"
    server.script(completion(answer), completion("好了 finish conversation"))
    ascii_only = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    task = ("--task", "agent_multi_step_0")
    model = ("--model", "openai/m", "--base-url", server.url, "--name", "zh")
    cli("run", "acebench/zh/agent_multi_step", *task, *model, *BUILTIN, env=ascii_only)
    assert question in server.seen[0].body["messages"][1]["content"]
    (stored,) = callgauge.load_run("zh").episodes()
    assert "超级至尊披萨" in stored.transcript.observations[0]
    shown = json.dumps(cli_json("show", "zh", *task, env=ascii_only), ensure_ascii=False)
    assert all(text in shown for text in (question, answer, "超级至尊披萨"))
    assert answer in cli("show", "zh", *task, env={"PYTHONIOENCODING": "utf-8"}).stdout
    escaped = answer.encode("ascii", "backslashreplace").decode()
    assert escaped in cli("show", "zh", *task, env=ascii_only).stdout
    assert "好了" in cli("export", "zh", "--format", "csv", env=ascii_only).stdout
    for form in ("jsonl", "replies"):
        line = json.loads(cli("export", "zh", "--format", form, env=ascii_only).stdout)
        assert answer in json.dumps(line, ensure_ascii=False)


@pytest.mark.slow
def test_the_embedded_model_completes_a_task_of_each_kind(gguf, data):
    suites = ("zh/normal_similar_api", "en/special_irrelevant", "en/agent_multi_step")
    chosen = ("normal_similar_api_0", "special_irrelevant_0", "agent_multi_step_18")
    options = ("--model", f"local/{gguf}", "--max-tokens", 2, *BUILTIN)
    names = (f"acebench/{name}" for name in suites)
    result = cli_json("run", *names, *(f"--task={task}" for task in chosen), *options)
    assert result["episodes"] == {"planned": 3, "scored": 3, "errors": 0}
    assert result["usage"]["agent"]["output"] > 0


@pytest.fixture(scope="module")
def gguf():
    """Found before any test moves the cache."""
    pytest.importorskip("xllamacpp", reason="needs the extra `local`")
    try:
        return weights.find("SmolLM2-135M-Instruct")
    except InputError as error:
        pytest.skip(f"needs the model: {error}")
