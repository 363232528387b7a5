"""The embedded model, for real: the smallest one is downloaded and converted once."""

import asyncio
import hashlib
import json
import shutil
import sqlite3
from contextlib import closing

import pytest
from msgspec.structs import replace

import callgauge
from callgauge import InputError
from callgauge.calls import Unreadable, native
from callgauge.core.chat import Message, Request, Tool
from callgauge.models import local
from callgauge.models.local import weights
from callgauge.models.local.grammar import MAX_CALLS
from callgauge.store import RunReader, RunWriter
from tests.support import cli, cli_json
from tests.support.models import QUESTION, WEATHER, ask, follow_up, with_model
from tests.support.server import Answer

NAME = "SmolLM2-135M-Instruct"
GRANITE = "local/granite-4.0-350m"
GREEDY = {"temperature": 0, "max_tokens": 300}


@pytest.fixture(scope="module")
def gguf():
    pytest.importorskip("xllamacpp", reason="needs the extra `local`")
    try:
        return weights.find(NAME)
    except InputError as error:
        pytest.skip(f"needs the model: {error}")


def use(action, favour=()):
    """`favour` steers the model, which is too small to choose well, to certain tokens."""
    options = {"sampling": GREEDY, "extra_body": {"logit_bias": list(favour)}}
    return with_model(None, action, name=f"local/{NAME}", **options)


@pytest.mark.slow
def test_the_converted_model_talks_sense_and_knows_its_limit(gguf):
    async def converse(model):
        texts = ("What is the capital of France?", "word " * 20_000)
        return [await model.complete(Request((Message("user", text),))) for text in texts]

    fact, too_long = use(converse)
    assert "Paris" in fact.message.content
    assert too_long.failure == "context_overflow"


@pytest.mark.slow
def test_a_call_fits_the_schema_and_its_result_goes_back(gguf):
    async def converse(model):
        first = await model.complete(QUESTION)
        return first, await model.complete(follow_up(QUESTION, first))

    first, second = use(converse, favour=[['{"', 50]])
    (call,) = first.message.tool_calls
    assert (call.name, list(json.loads(call.arguments))) == ("get_weather", ["city"])
    assert second.usage.input > first.usage.input + first.usage.output


@pytest.mark.slow
def test_the_grammar_leaves_every_choice_to_the_model(gguf):
    clock = Tool("get_time", "The time.", {"type": "object", "properties": {}})
    request = Request(QUESTION.messages, (WEATHER, clock))

    def reply(*favour):
        return use(lambda model: model.complete(request), favour).message

    several = reply(["[", 100], ["time", 100], ["}},", 100], [",", 50])
    assert [call.name for call in several.tool_calls] == ["get_time"] * MAX_CALLS
    text = reply(['"', 5], ["{", -100], ['{"', -100], ["[", -100], ["[{", -100])
    assert (text.tool_calls, bool(text.content)) == ((), True)


@pytest.mark.slow
def test_a_call_that_is_cut_off_is_a_broken_call_and_no_abstention(gguf):
    options = {"sampling": GREEDY | {"max_tokens": 12}, "extra_body": {"logit_bias": [['{"', 50]]}}
    reply = ask(None, name=f"local/{NAME}", **options)
    assert (reply.message.tool_calls[0].name, reply.notes) == ("get_weather", ("truncated",))
    with pytest.raises(Unreadable):
        native.read(reply.message.tool_calls)


@pytest.mark.slow
def test_a_gguf_path_runs_from_the_command_line(gguf, bfcl, tmp_path):
    (tmp_path / "my model.gguf").symlink_to(gguf)
    for mode in ("fc", "prompt"):
        options = ("--model", "local/my model.gguf", "--limit", 1, "--max-tokens", 40)
        result = cli_json("run", "bfcl/simple_python", "bfcl/simple_java", *options, "--mode", mode)
        assert result["episodes"] == {"planned": 2, "scored": 2, "errors": 0}
        assert result["usage"]["agent"]["output"] > 0


@pytest.mark.slow
def test_a_hub_repository_is_fetched_once_and_then_works_offline(gguf, server, tmp_path):
    content = gguf.read_bytes()
    headers = {"X-Repo-Commit": "a" * 40, "ETag": hashlib.sha256(content).hexdigest()}
    names = ["README.md", "tiny-F16.gguf", "tiny-Q8_0.gguf"]
    listing = [{"type": "file", "path": name, "size": 1, "oid": "0"} for name in names]
    info = {"id": "acme/tiny", "sha": "a" * 40, "siblings": [{"rfilename": one} for one in names]}

    def hub(seen):
        if "Q8_0" in seen.path:
            return Answer(content, 200, headers)
        return listing if "/tree/" in seen.path else info

    server.answer = hub
    env = {
        "HF_ENDPOINT": server.origin,
        "HF_HOME": str(tmp_path / "hub"),
        "HF_HUB_DISABLE_XET": "1",
    }
    env["HF_HUB_CACHE"] = str(tmp_path / "hub" / "hub")
    command = ("run", "toy/few", "--limit", 1, "--max-tokens", 3, "--model", "local/acme/tiny")
    assert cli_json(*command, env=env)["status"] == "complete"
    server.seen.clear()
    assert cli_json(*command, env=env | {"HF_HUB_OFFLINE": "1"})["status"] == "complete"
    assert server.seen == []
    shutil.rmtree(tmp_path / "hub")


def test_a_file_that_is_no_model_is_named(gguf, tmp_path, runs):
    (tmp_path / "bad.gguf").write_text("not a model")
    assert (
        "cannot load bad.gguf" in cli("run", "toy/few", "--model", "local/bad.gguf", code=2).stderr
    )
    assert list(runs.glob("*.sqlite")) == []


@pytest.mark.parametrize(
    ("name", "message"),
    [("SmolLM2-36M", "Nearest: SmolLM2-360M-Instruct"), ("a/b.gguf", "no file a/b.gguf")],
)
def test_an_unknown_model_is_explained(name, message):
    with pytest.raises(InputError, match=message):
        weights.find(name)


def test_choosing_among_a_repositorys_files():
    files = [
        "a-q4_k_m.gguf",
        "a-f16-00001-of-00002.gguf",
        "a-f16-00002-of-00002.gguf",
        "mmproj.gguf",
    ]
    assert weights.choose_file("o/r", files, "") == files[0]
    assert weights.choose_file("o/r", files, "F16") == files[1]
    with pytest.raises(InputError, match="Say which file"):
        weights.choose_file("o/r", files, "q2")
    with pytest.raises(InputError, match="holds no GGUF"):
        weights.choose_file("o/r", ["README.md"], "")
    with pytest.raises(InputError, match="vllm serve o/r --served-model-name r"):
        weights.choose_file("o/r", ["model.safetensors"], "")


def test_safetensors_get_the_command_that_serves_them(tmp_path):
    (folder := tmp_path / "step 90").mkdir()
    (folder / "model.safetensors").touch()
    for name in ("step 90", "step 90/model.safetensors"):
        with pytest.raises(InputError) as refusal:
            weights.find(name)
        assert str(refusal.value).splitlines()[1:] == [
            "  vllm serve 'step 90' --served-model-name 'step 90'",
            "  callgauge run SUITE --model 'vllm/step 90' --template 'step 90'",
        ]
    (folder / "adapter_config.json").write_text('{"base_model_name_or_path": "o/base"}')
    with pytest.raises(InputError, match="vllm serve o/base --enable-lora --lora-modules 'step"):
        weights.find("step 90")


@pytest.mark.slow
def test_a_run_is_refused_once_its_file_is_replaced(gguf, tmp_path):
    (file := tmp_path / "tuned.gguf").symlink_to(gguf)
    options = {"limit": 1, "sampling": {"max_tokens": 2}, "name": "tuned"}
    summary = callgauge.run("toy/few", "local/tuned.gguf", **options).summary
    found = hashlib.sha256(gguf.read_bytes()).hexdigest()[:16]
    assert summary.settings.models["agent"].hashes == {"weights": found}
    assert "held to a JSON grammar" in summary.remarks[0]
    file.unlink()
    file.write_text("the next checkpoint")
    with pytest.raises(InputError, match=f"other weights for local/tuned.gguf: .* was {found}"):
        callgauge.resume("tuned")


@pytest.mark.slow
@pytest.mark.parametrize("template", [None, "own"])
def test_a_model_that_knows_tools_makes_parallel_calls_in_its_own_way(gguf, template):
    asked = Request((Message("user", "What is the weather in Oslo and in Lima?"),), (WEATHER,))
    reply = ask(None, asked, name=GRANITE, sampling=GREEDY, template=template)
    cities = [call.arguments["city"] for call in native.read(reply.message.tool_calls)]
    assert cities == ["Oslo", "Lima"]


@pytest.mark.slow
def test_a_run_from_before_hashes_goes_on_with_the_grammar(gguf, runs):
    options = {"limit": 1, "sampling": {"max_tokens": 2}, "name": "old"}
    path = callgauge.run("toy/few", GRANITE, **options).path
    header = RunReader(path).header()
    assert header.settings.models["agent"].call_syntax is None
    agent = replace(header.settings.models["agent"], hashes={})
    with RunWriter(path) as writer:
        writer.set_header(
            replace(header, settings=replace(header.settings, models={"agent": agent}))
        )
    with closing(sqlite3.connect(path)) as database, database:
        database.execute("DELETE FROM episodes")
    summary = callgauge.resume("old").summary
    assert (summary.status, summary.settings.models["agent"].call_syntax) == ("complete", "grammar")


@pytest.mark.slow
def test_a_real_llama_cpp_server_through_the_openai_provider(gguf, bfcl, monkeypatch):
    async def main():
        async with local.serve(NAME) as (url, key):
            monkeypatch.setenv("OPENAI_API_KEY", key)
            options = {"base_url": url, "limit": 2, "sampling": {"max_tokens": 20}}
            return callgauge.run("bfcl/simple_python", "openai/smol", **options)

    summary = asyncio.run(main()).summary
    assert (summary.status, summary.usage["agent"].uncounted) == ("complete", 0)
