"""`--template`, against a loopback server that completes text. The templates are written here."""

import json

import pytest

import callgauge
from callgauge import InputError
from callgauge.core.chat import Message, Request, ToolCall
from callgauge.core.errors import FatalRequestError, RequestError
from tests.support import cli, cli_json
from tests.support.models import QUESTION, ask, follow_up, with_model
from tests.support.server import Answer, error

TAGGED = """\
{{ bos_token }}
{%- for tool in tools or [] %}<tool>{{ tool | tojson }}</tool>{% endfor %}
{% for message in messages %}
    {% generation %}<{{ message.role }}>{{ message.content }}{% endgeneration %}
    {% for call in message.tool_calls %}
<tool_call>{{ call.function | tojson }}</tool_call>
    {%- endfor %}<end>
{% endfor %}
{% if add_generation_prompt %}<assistant>{{ '<think>' if thinks }}{% endif %}"""
ONE_BARE_CALL = """\
{% for tool in tools or [] %}{{ tool.function | tojson }}{% endfor %}
{% for message in messages %}
{% if message.tool_calls %}
{% if message.tool_calls[1:] %}{{ raise_exception('One call at a time!') }}{% endif %}
{% set call = message.tool_calls[0].function %}
<assistant>{"name": "{{ call.name }}", "parameters": {{ call.arguments | tojson }}}<end>
{% else %}
<{{ message.role }}>{{ message.content }}<end>
{% endif %}
{% endfor %}
{% if add_generation_prompt %}<assistant>{% endif %}"""
TWO_ROLES = """\
{% for message in messages %}
{% if message.role != ['user', 'assistant'][loop.index0 % 2] %}
{{ raise_exception('Roles must alternate') }}
{% endif %}
<{{ message.role }}>{{ message.content }}<end>
{% endfor %}"""
OSLO = '<tool_call>\n{"name": "get_weather", "arguments": {"city": "Oslo"}}\n</tool_call>'
BROKEN = '<tool_call>\n{"name": "get_weather", "argu\n</tool_call>'
FACTORIAL = '<tool_call>\n{"name": "math.factorial", "arguments": {"number": 5}}\n</tool_call>'


@pytest.fixture
def completer(server):
    """`texts` are its replies, of which the last is repeated, and `routes` what else it knows."""
    server.texts, server.routes = [OSLO], {}

    def answer(seen):
        if seen.path != "/v1/completions":
            return server.routes.get(seen.path.partition("?")[0]) or error(404)
        text = server.texts.pop(0) if server.texts[1:] else server.texts[0]
        choice = {"index": 0, "text": text, "finish_reason": "stop"}
        return {"choices": [choice], "usage": {"prompt_tokens": 900, "completion_tokens": 9}}

    server.answer = answer
    server.bodies = lambda: [one.body for one in server.seen if one.path == "/v1/completions"]
    server.prompts = lambda: [body["prompt"] for body in server.bodies()]
    return server


@pytest.fixture
def saved(tmp_path):
    def save(text=TAGGED, name="chat.jinja"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_bytes(text.encode() if isinstance(text, str) else text)
        return str(tmp_path / name)

    return save


def two_turns(server, template, **spec):
    async def converse(model):
        first = await model.complete(QUESTION)
        await model.complete(follow_up(QUESTION, first))
        return first.message

    return with_model(server.url, converse, template=template, **spec)


def run(server, template, suite="bfcl/simple_python", task="simple_python_1", **options):
    options |= {"base_url": server.url, "template": template, "tasks": task}
    return callgauge.run(suite, "vllm/m", **options)


def test_a_call_is_read_from_the_text_and_goes_back_through_the_template(completer, saved):
    completer.texts = [f"Let me look.\n{OSLO}"]
    message = two_turns(completer, saved())
    assert message.content == "Let me look."
    assert [(c.name, c.arguments) for c in message.tool_calls] == [
        ("get_weather", '{"city": "Oslo"}')
    ]
    first, second = completer.bodies()
    tool = json.dumps({"type": "function", "function": QUESTION.tools[0].document()})
    asked = f"<tool>{tool}</tool><user>What is the weather in Oslo?<end>\n<assistant>"
    assert first["prompt"] == asked
    assert second["prompt"] == (
        f'{asked}Let me look.<tool_call>{{"name": "get_weather", "arguments": {{"city": "Oslo"}}}}'
        "</tool_call><end>\n<tool>-3<end>\n<assistant>"
    )
    assert (first["max_tokens"], first["skip_special_tokens"]) == (4096, False)
    assert first["preserved_tokens"] == ["</tool_call>", "<tool_call>"]


@pytest.mark.parametrize(
    ("text", "thinks", "reasoning", "calls"),
    [
        (f"<think>\nHm.\n</think>\n\n{OSLO}", False, "Hm.", 1),
        (f"Hm.</think>{OSLO}", True, "Hm.", 1),
        (f"Perhaps {OSLO}", True, f"Perhaps {OSLO}", 0),
    ],
)
def test_reasoning_is_set_apart_and_holds_no_calls(
    completer, saved, text, thinks, reasoning, calls
):
    completer.texts = [text]
    extra = {"chat_template_kwargs": {"thinks": thinks}}
    message = ask(completer.url, template=saved(), extra_body=extra).message
    assert (message.reasoning, message.content, len(message.tool_calls)) == (reasoning, "", calls)
    assert "chat_template_kwargs" not in completer.bodies()[0]


def test_a_broken_call_is_no_abstention_and_goes_back_as_it_was_written(completer, saved):
    completer.texts = [BROKEN]
    (call,) = two_turns(completer, saved()).tool_calls
    assert (call.name, call.arguments) == ("", BROKEN)
    assert f"<assistant>{BROKEN}<end>" in completer.prompts()[1]


@pytest.mark.parametrize("text", [BROKEN, '[TOOL_CALLS]get_weather[ARGS]{"city": "Oslo"}'])
def test_a_call_that_was_not_read_is_never_blamed_on_a_servers_parser(completer, saved, text):
    completer.texts = [text]
    assert ask(completer.url, template=saved()).notes == ("call_broken",)


def test_the_output_limit_gives_way_to_a_long_prompt(completer, saved):
    said = "This model's maximum context length is 2048 tokens. However, you requested {} tokens."
    answer = completer.answer

    def vllm(seen):
        most = seen.body["max_tokens"] if seen.body else 0
        return error(400, said.format(f"{900 + most} ({most})")) if most > 1148 else answer(seen)

    completer.answer = vllm
    assert ask(completer.url, template=saved()).message.tool_calls


def test_a_template_that_writes_one_call_a_turn(completer, saved):
    one = '{"name": "get_weather", "parameters": {"city": "Oslo"}}'
    completer.texts = [f"{one}; {one}"]
    assert len(two_turns(completer, saved(ONE_BARE_CALL)).tool_calls) == 2
    assert f"<assistant>{one}; {one}<end>\n<tool>-3<end>\n<tool>-3" in completer.prompts()[1]

    calls = tuple(ToolCall("get_weather", '{"city": "Oslo"}', name) for name in "ab")
    results = (Message("tool", name, tool_call_id=name) for name in "ab")
    given = (*QUESTION.messages, Message("assistant", tool_calls=calls), *results)
    ask(completer.url, Request(given, QUESTION.tools), template=saved(ONE_BARE_CALL))
    assert f"{one}<end>\n<tool>a<end>\n<assistant>{one}<end>\n<tool>b" in completer.prompts()[2]


def test_roles_that_a_template_lacks_become_the_users(completer, saved):
    said = [("system", "S"), ("user", "U"), ("assistant", "A"), ("tool", "1"), ("tool", "2")]
    request = Request(tuple(Message(*one) for one in said))
    ask(completer.url, request, template=saved(TWO_ROLES))
    assert completer.prompts() == ["<user>S\n\nU<end>\n<assistant>A<end>\n<user>1\n2<end>\n"]
    with pytest.raises(RequestError, match="refuses the request: Roles must alternate"):
        ask(completer.url, Request(QUESTION.messages * 2), template=saved(TWO_ROLES))
    with pytest.raises(FatalRequestError, match="does not show the model any tools"):
        ask(completer.url, template=saved(TWO_ROLES))


def test_a_syntax_that_the_template_does_not_show_must_be_named(completer, saved):
    template = saved("{{ tools | tojson }}" + TWO_ROLES)
    with pytest.raises(FatalRequestError, match="--call-syntax"):
        ask(completer.url, template=template)
    completer.texts = ['[get_weather(city="Oslo")]']
    assert two_turns(completer, template, call_syntax="pythonic").tool_calls[0].name
    assert '<assistant>[get_weather(city="Oslo")]<end>\n<user>-3' in completer.prompts()[1]


@pytest.mark.parametrize("adds", [True, False])
def test_the_first_token_is_not_doubled_on_llama_cpp(completer, adds):
    completer.routes = {
        "/props": {"chat_template": TAGGED, "bos_token": "<s>"},
        "/tokenize": {"tokens": [1] * adds},
    }
    ask(completer.url, template="own")
    assert completer.prompts()[0].startswith("<tool>" if adds else "<s><tool>")


def test_vllm_reports_its_template_and_is_told_to_add_no_token(completer):
    with pytest.raises(InputError, match="does not report a chat template"):
        ask(completer.url, template="own")
    completer.routes["/tokenizer_info"] = {"chat_template": TAGGED, "bos_token": "<s>"}
    ask(completer.url, template="own")
    (body,) = completer.bodies()
    assert (body["prompt"][:9], body["add_special_tokens"]) == ("<s><tool>", False)


def test_a_checkpoints_folder(completer, saved, tmp_path):
    named = [{"name": "default", "template": TWO_ROLES}, {"name": "tool_use", "template": TAGGED}]
    config = {"chat_template": named, "bos_token": {"content": "<s>"}, "add_bos_token": True}
    saved(json.dumps(config), "tuned/tokenizer_config.json")
    for request in (QUESTION, Request(QUESTION.messages)):
        ask(completer.url, request, template=str(tmp_path / "tuned"))
    saved("new " + TAGGED, "tuned/chat_template.jinja")
    ask(completer.url, template=str(tmp_path / "tuned"))
    assert [prompt[:7] for prompt in completer.prompts()] == ["<s><too", "<user>W", "new <s>"]


def test_a_tokenizers_config_named_directly(completer, saved):
    config = json.dumps({"chat_template": TAGGED}, indent=1)
    ask(completer.url, template=saved(config, "CONFIG.JSON"))
    assert [prompt[:6] for prompt in completer.prompts()] == ["<tool>"]
    with pytest.raises(InputError, match=r"not valid JSON: .* line 3"):
        ask(completer.url, template=saved(config[:-1] + ",}", "edited.json"))


def test_a_hub_repository_is_fetched_and_then_works_offline(completer, bfcl, tmp_path):
    pytest.importorskip("huggingface_hub", reason="needs the extra `hub`")
    name, commit = "chat_template.jinja", "a" * 40
    completer.routes = {
        "/api/models/acme/tuned": {"id": "acme/tuned", "siblings": [{"rfilename": name}]},
        "/api/models/acme/tuned/tree/main": [{"type": "file", "path": name, "size": 1, "oid": "0"}],
        f"/acme/tuned/resolve/main/{name}": Answer(
            TAGGED, 200, {"X-Repo-Commit": commit, "ETag": "b" * 40}
        ),
    }
    env = {"HF_ENDPOINT": completer.origin, "HF_HUB_CACHE": str(tmp_path / "hub")}
    model = ("--model", "vllm/m", "--base-url", completer.url, "--template", "acme/tuned")
    for offline in "01":
        cli("run", "bfcl/multiple", "--limit", 1, *model, env=env | {"HF_HUB_OFFLINE": offline})
    assert [prompt[:6] for prompt in completer.prompts()] == ["<tool>"] * 2


def test_an_end_token_that_is_not_known_is_not_left_out(completer, saved):
    with pytest.raises(FatalRequestError, match="`eos_token`, which is not known"):
        ask(completer.url, template=saved(TAGGED.replace("<end>", "{{ eos_token }}")))
    assert completer.prompts() == []


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("{% for %}", "not valid Jinja, at line 1"),
        ("", "is no chat template"),
        ("{{ messages.append(1) }}", "unsafe"),
        ("{{ messages.__class__.__mro__ }}", "unsafe"),
        ("{% include 'other.jinja' %}", "fails on a plain question"),
        (b"\xff\xd8\xff\xe0", "not UTF-8"),
    ],
)
def test_a_bad_template_is_refused_before_any_request(completer, saved, runs, text, message):
    with pytest.raises(InputError, match=message):
        run(completer, saved(text), "toy/few", None)
    assert (completer.prompts(), list(runs.glob("*.sqlite"))) == ([], [])


@pytest.mark.parametrize(
    ("model", "options", "message"),
    [
        ("vllm/m", {"template": "a/gone.jinja"}, "there is no 'a/gone.jinja'"),
        ("vllm/m", {"call_syntax": "hermes"}, "needs --template"),
        ("vllm/m", {"template": "own", "call_syntax": "hermez"}, "Nearest: hermes"),
        ("anthropic/m", {"template": "own"}, "needs a server with /v1/completions"),
        ("ollama/m", {"template": "own"}, "cannot be used with Ollama"),
    ],
)
def test_flags_that_do_not_fit(model, options, message):
    with pytest.raises(InputError, match=message):
        callgauge.run("toy/few", model, **options)


def test_bfcl_gives_bare_documents_and_expects_their_dotted_names(completer, saved, bfcl):
    completer.texts = [f"{BROKEN}\n{FACTORIAL}"]
    summary = run(completer, saved()).summary
    assert summary.scores["bfcl/simple_python"].score == 1
    assert completer.prompts()[0].startswith('<tool>{"name": "math.factorial", "description"')
    assert '"parameters": {"type": "dict"' in completer.prompts()[0]
    agent = summary.settings.models["agent"]
    assert (agent.call_syntax, list(agent.hashes), summary.remarks) == ("hermes", ["template"], ())

    completer.texts = [FACTORIAL.replace("math.", "math_")]
    assert run(completer, saved()).scores["bfcl/simple_python"].score == 0


def test_in_bfcl_a_broken_call_passes_as_no_call_but_not_strictly(completer, saved, bfcl):
    completer.texts = [BROKEN]
    (episode,) = run(completer, saved(), "bfcl/irrelevance", "irrelevance_0").episodes()
    assert (episode.verdict.score, episode.verdict.strict) == (1, 0)


def test_bfcl_keeps_only_the_calls_of_a_turn_and_offers_late_tools_as_text(completer, saved, bfcl):
    completer.texts = ['Så.<tool_call>{"name": "ls", "arguments": {"a": "å"}}</tool_call>', "Done."]
    run(completer, saved(), "bfcl/multi_turn_miss_func", "multi_turn_miss_func_0")
    first, *_, last = completer.prompts()
    assert '<assistant><tool_call>{"name": "ls", "arguments": {"a": "\\u00e5"}}' in last
    assert "<user>[{'name': 'sort'" in last
    assert last.startswith(first)


def test_a_templated_run_is_rescored_and_replayed_alike(completer, saved, bfcl, tmp_path):
    completer.texts = [FACTORIAL]
    run(completer, saved(), name="t")
    rescored = callgauge.rescore("t")
    assert (rescored.rescored, rescored.changes) == (1, [])
    callgauge.export("t", tmp_path / "replies.jsonl", format="replies")
    assert [one.score for one in callgauge.replay(tmp_path / "replies.jsonl")] == [1]


@pytest.mark.slow
def test_workers_play_a_templated_run(completer, saved, bfcl):
    pytest.importorskip("distributed", reason="needs the extra `cluster`")
    completer.texts = [FACTORIAL]
    assert run(completer, saved(), cluster="local:1").scores["bfcl/simple_python"].score == 1


def test_a_run_goes_on_only_with_the_template_that_it_began_with(completer, bfcl):
    completer.routes["/props"] = {"chat_template": TAGGED}
    answer = completer.answer
    completer.answer = lambda seen: error(401) if completer.bodies()[1:] else answer(seen)
    assert run(completer, "own", name="t", trials=2, concurrency=1).status == "incomplete"
    completer.answer = answer
    completer.routes["/props"] = {"chat_template": "Other. " + TAGGED}
    with pytest.raises(InputError, match="began with other template text"):
        callgauge.resume("t")
    with pytest.raises(InputError, match="--template: was own, now not set"):
        run(completer, None, name="t", trials=2)
    completer.routes["/props"] = {"chat_template": TAGGED}
    assert callgauge.resume("t").status == "complete"


def test_a_finished_run_does_not_stand_for_a_changed_file(completer, saved, bfcl):
    run(completer, saved(), name="t")
    as_on_windows = ("\ufeff" + TAGGED + "\n").replace("\n", "\r\n")
    assert run(completer, saved(as_on_windows), name="t").status == "complete"
    with pytest.raises(InputError, match="began with other template text"):
        run(completer, saved("Other. " + TAGGED), name="t")


def test_only_bfcl_without_a_template_gets_the_remark(server, bfcl):
    options = ("--model", "vllm/m", "--base-url", server.url, "--limit", 1)
    assert cli("run", "bfcl/multiple", "bfcl/parallel", *options).stdout.count("--template") == 1
    assert not callgauge.run("toy/few", "vllm/m", base_url=server.url).summary.remarks
    assert not callgauge.run("bfcl/multiple", "baseline/silent", limit=1).summary.remarks


def test_the_doctor_and_the_config_file_take_a_template(completer, saved, tmp_path):
    entry = f"[models.tuned]\nmodel = 'vllm/m'\nbase_url = '{completer.url}'\n"
    (tmp_path / "callgauge.toml").write_text(f"{entry}template = '{saved()}'")
    checks = {one["name"]: one["status"] for one in cli_json("doctor", "--model", "tuned", code=1)}
    assert (checks["single call"], checks["abstention"]) == ("ok", "failed")
