import json
import pickle
import sys

import pytest

import callgauge
from callgauge import InputError
from callgauge.benchmarks import find_suite, find_suites
from callgauge.benchmarks.agentbench.webshop import files, nouns, prompts
from callgauge.sources import fetch
from tests.support import write_lines
from tests.support.server import completion

SAMPLE = "agentbench/webshop_sample"
PANTS = [("search", "cargo pants relaxed fit"), ("click", "B099231V35"), ("click", "Buy Now")]
"""For the sample's task 2, which also wants the option `orange`."""


def call(verb, argument):
    return completion(calls=[(f"{verb}_action", json.dumps({"any": argument}))])


def converse(server, *answers, mode):
    server.script(*answers)
    run = callgauge.run(SAMPLE, "openai/m", base_url=server.url, tasks=["2"], mode=mode)
    (episode,) = run.episodes()
    return episode.verdict, server.seen[-1].body["messages"]


@pytest.fixture
def folder(sample, tmp_path, monkeypatch):
    """A hundred of the sample's products in the form of the official files, with 300 goals."""
    lines = fetch(files.SAMPLE).read_bytes().splitlines()[:100]
    records = [json.loads(line)["product"] for line in lines]
    for one in records:
        amounts = (f"${price:,.2f}" for price in one["pricing"] if one["pricing"] != [100])
        one["pricing"] = " - ".join(amounts)
    skipped = [records[0] | {"name": "Again"}, {"asin": "nan"}, {"asin": "X" * 11}]
    goal = {"instruction": "a thing", "instruction_attributes": ["x"], "instruction_options": []}
    contents = {
        files.PRODUCTS: records + skipped,
        files.ATTRIBUTES: {one["asin"]: {"attributes": one["Attributes"]} for one in records},
        files.INSTRUCTIONS: {one["asin"]: [goal] * 3 for one in records},
    }
    for name, content in contents.items():
        (tmp_path / name).write_text(json.dumps(content))
    monkeypatch.setenv("CALLGAUGE_CACHE", str(tmp_path / "cache"))
    return tmp_path


@pytest.mark.slow
@pytest.mark.parametrize("mode", ["fc", "prompt"])
def test_buying_the_goals_product_scores_1_on_the_whole_sample(sample, mode):
    run = callgauge.run(SAMPLE, "baseline/gold", mode=mode)
    assert [one.verdict.metrics["reward"] for one in run.episodes()] == [1] * 13
    assert "not comparable" in sample.caveats(mode)[-1]


@pytest.mark.slow
def test_function_calling_scores_only_a_full_reward(sample, server):
    wasted = [completion("Hm."), completion(calls=[("pay", "{}")]), completion(calls=[("x", "{")])]
    verdict, messages = converse(server, *wasted, *(call(*one) for one in PANTS), mode="fc")
    assert (verdict.score, verdict.metrics) == (0, {"reward": 0.75, "success": 0})
    assert verdict.mistake.reason == "it bought B099231V35, but the option 'orange' was not chosen"
    assert [one["role"] for one in messages[1::2]] == ["user", "user", *["tool"] * 4]
    first, no_call, unknown, unreadable, results, _ = (one["content"] for one in messages[1::2])
    assert first.startswith("The initial observation:\nWebShop [SEP] Instruction: [SEP] hello")
    assert no_call == unknown and no_call.startswith(f"Observation:\n{sample.texts['no_call']}\n\n")
    assert unreadable == f"{sample.texts['bad_call']}\n\n{no_call}"
    assert results.startswith("Action: search[cargo pants relaxed fit]\n\nObservation:\nInstr")


@pytest.mark.slow
def test_the_paper_scores_the_reward(sample, server):
    answers = (completion(f"Thought: click[no]\naction: \n\n {v}[{a}] [b]") for v, a in PANTS)
    verdict, messages = converse(server, *answers, mode="prompt")
    assert (verdict.score, verdict.finish) == (0.75, "completed")
    assert verdict.metrics == {"reward": 0.75, "success": 0}
    assert [one["role"] for one in messages] == ["user", "assistant"] * 7 + ["user"]
    assert messages[-1]["content"].startswith("Observation:\nInstruction: [SEP] hello")


@pytest.mark.slow
def test_without_a_purchase_the_score_is_0(sample, tmp_path):
    search = {"content": "Action: search[pants]"}
    scripts = [("fc", []), ("prompt", [search, {"content": "click[a]"}]), ("prompt", [search] * 11)]
    lines = ({"suite": SAMPLE, "task": "2", "mode": m, "replies": r} for m, r in scripts)
    results = callgauge.replay(write_lines(tmp_path / "replies.jsonl", *lines))
    assert [(one.score, one.kind, len(one.observations)) for one in results] == [
        (0, "no_call", 0),
        (0, "no_call", 1),
        (0, "limit", 10),
    ]


def test_the_official_files_give_the_samples_products(folder):
    expected = [product for product, _ in files.read_sample(fetch(files.SAMPLE))][:100]
    assert [product for product, _ in files.read_full(folder)] == expected


@pytest.mark.slow
def test_the_full_shop_runs_from_a_folder_and_is_indexed_once(folder):
    names = ["agentbench/webshop", "agentbench/webshop_dev"]
    run = callgauge.run(names, "baseline/silent", data=str(folder), limit=2, mode="prompt")
    assert [(run.scores[name].score, run.scores[name].scored) for name in names] == [(0, 2)] * 2
    test, dev = (one.configure(options={"data": str(folder)}) for one in find_suites(names))
    ids = [task.id for one in (test, pickle.loads(pickle.dumps(dev))) for task in one.tasks("fc")]
    assert ids == [str(number) for number in range(280)]
    assert "not the official ones" in test.caveats("fc")[-1]
    assert len(list(folder.glob("cache/webshop/*.sqlite"))) == 1
    before = test.fingerprint()
    (folder / files.ATTRIBUTES).write_text("{}")
    assert test.fingerprint()["data"] != before["data"]


@pytest.mark.parametrize(
    ("name", "change", "message"),
    [
        (files.PRODUCTS, lambda text: text[:-1], "not JSON.*Download it again"),
        (files.PRODUCTS, lambda text: "<html>Quota exceeded", "does not start with"),
        (files.PRODUCTS, lambda text: '[{"asin": "A"}]', "product 1 raises KeyError"),
        (
            files.PRODUCTS,
            lambda text: text.replace('"name": "', '"name": null, "x": "'),
            "product 1",
        ),
        (files.PRODUCTS, lambda text: "[]", "No product"),
        (files.ATTRIBUTES, lambda text: "", "does not start with"),
        (files.INSTRUCTIONS, lambda text: text.replace('"instruction"', '"x"'), "product 1"),
        (files.INSTRUCTIONS, lambda text: text.replace('["x"]', "[]", 150), "needs 200 goals"),
    ],
)
def test_unfit_files_are_explained(folder, name, change, message):
    (folder / name).write_text(change((folder / name).read_text()))
    with pytest.raises(InputError, match=message):
        callgauge.run("agentbench/webshop", "baseline/silent", data=str(folder))


def test_what_is_lacking_is_named_and_nothing_stands_in(sample, monkeypatch):
    assert "(5.7 GB" in find_suite("agentbench/webshop").lacks()
    monkeypatch.setattr(nouns, "version", lambda: None)
    with pytest.raises(InputError, match="python -m spacy download en_core_web_lg"):
        callgauge.run(SAMPLE, "baseline/gold")
    monkeypatch.setitem(sys.modules, "spacy", None)
    assert "pip install '.[webshop]'" in sample.lacks()
    with pytest.raises(InputError, match="spaCy cannot load"):
        nouns.load.__wrapped__()


def test_the_texts_are_parsed_out_of_code():
    fc = b"prompt_with_max_turn = 'A'\nobservation = 'B'\nsay(content=f'C')\nsay(content=f'{d}')"
    paper = b"prompt: str = 'D'\nexit()\nsay({'role': 'agent', 'content': 'E'})"
    texts = prompts.extract(fc, paper)
    assert texts == {"system": "A", "no_call": "B", "bad_call": "C", "opening": ["D", "E"]}
    assert texts.keys() == prompts.PROMPTS.load("builtin").keys()
