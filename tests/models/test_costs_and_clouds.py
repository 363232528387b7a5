"""What a reply really costs, the vendors' caches, and the presets for Bedrock and Vertex AI."""

import json

import pytest

import callgauge
from callgauge.core.chat import Message, Request, Usage
from callgauge.core.run import ModelSpec, RunLimits
from callgauge.models import providers
from callgauge.models.pricing import find_tariff
from tests.support import cli, vendors
from tests.support.models import QUESTION, ask, assert_fits, with_model
from tests.support.server import Answer, completion, error

PRICES = "input = 3\noutput = 15\ncached = 0.3\ncache_written = 3.75\n"
ONGOING = Request((Message("system", "Hi."), *QUESTION.messages), QUESTION.tools, conversation="k")


@pytest.mark.parametrize(
    ("total", "reasoning", "output"),
    [(5110, 5000, 5010), (5110, None, 5010), (None, 5000, 5010), (110, 4, 10), (None, 4, 10)],
)
def test_reasoning_that_is_counted_apart_is_output_too(server, total, reasoning, output):
    usage = {"prompt_tokens": 100, "completion_tokens": 10, "total_tokens": total}
    usage["completion_tokens_details"] = {"reasoning_tokens": reasoning}
    server.script(completion("Hi") | {"usage": usage})
    assert ask(server.url).usage.output == output


def test_openrouters_own_charge_is_the_cost(server):
    usage = {"prompt_tokens": 9, "completion_tokens": 1, "cost": 0.25}
    own_key = {"is_byok": True, "cost_details": {"upstream_inference_cost": 0.5}}
    for name, more, cost in (("openrouter", {}, 0.25), ("openrouter", own_key, 0.75)):
        server.script(completion("Hi") | {"usage": usage | more})
        used = ask(server.url, name=f"{name}/m").usage
        assert (used.cost, used.unpriced) == (cost, 0)
    assert ask(server.url, name="openai/m").usage.cost is None


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "url"),
    [
        ("together/openai/gpt-oss-120b", "https://api-inference.together.ai/v1"),
        ("gemini/models/gemini-2.5-flash", None),
        ("bedrock/anthropic.claude-opus-4-7", "https://bedrock-mantle.us-east-1.api.aws"),
        ("vertex/gemini-2.5-flash", "https://aiplatform.googleapis.com/v1/projects/p/locations/l"),
    ],
)
def test_list_prices_are_found_under_other_names(name, url):
    assert find_tariff(providers.resolve(ModelSpec(name, url)), {})(Usage(input=9, output=9)) > 0


def test_anthropic_caches_multi_turn_episodes_alone_unless_told_not_to(bfcl, server):
    def marks(suite, *flags):
        server.seen.clear()
        cli("run", suite, "--model", "anthropic/m", "--base-url", server.url, "--limit", 1, *flags)
        return {json.dumps(seen.body).count("cache_control") for seen in server.seen}

    server.script(vendors.anthropic("Hi", []))
    assert marks("bfcl/multi_turn_base") == {2}
    assert marks("bfcl/multi_turn_base", "--no-prompt-cache") == {0}
    assert marks("bfcl/simple_python") == {0}


@pytest.mark.slow
def test_the_marks_fit_anthropics_types(server):
    from anthropic.types.message_create_params import MessageCreateParamsNonStreaming

    server.script(vendors.anthropic("Hi", []))
    ask(server.url, ONGOING, name="anthropic/m")
    assert_fits(server.seen[0].body, MessageCreateParamsNonStreaming)


@pytest.mark.parametrize(
    ("name", "field"),
    [
        ("mistral/m", "prompt_cache_key"),
        ("azure/m", "prompt_cache_key"),
        ("openai-responses/m", "prompt_cache_key"),
        ("openrouter/anthropic/m", "cache_control"),
        ("anthropic/m", "cache_control"),
        ("vllm/m", None),
    ],
)
def test_each_vendor_gets_its_own_cache_field_and_may_refuse_it(server, name, field):
    reply = vendors.REPLIES.get(name.partition("/")[0], vendors.chat)("Hi", [])
    refusal = error(400, f"{field}: Extra inputs are not permitted")
    server.answer = lambda seen: refusal if "cache" in json.dumps(seen.body) else reply
    assert ask(server.url, ONGOING, name=name).message.content == "Hi"
    assert [field in seen.body for seen in server.seen] == [True] * bool(field) + [False]


def test_a_dry_run_allows_for_caching(bfcl, tmp_path):
    (tmp_path / "callgauge.toml").write_text(f'[prices."anthropic/m"]\n{PRICES}')

    def demand(suite, **options):
        return callgauge.estimate(suite, "anthropic/m", limit=5, **options).roles["agent"]

    cached, plain = (demand("bfcl/multi_turn_base", prompt_cache=on) for on in (True, False))
    assert (cached.input, plain.cached) == (plain.input, 0)
    written = cached.input - cached.cached
    assert cached.cost == pytest.approx(
        (0.3 * cached.cached + 3.75 * written + 15 * cached.output) / 1e6
    )
    assert cached.cost < 0.45 * plain.cost
    assert demand("bfcl/simple_python") == demand("bfcl/simple_python", prompt_cache=False)


@pytest.mark.parametrize(
    ("name", "settings", "url"),
    [
        ("bedrock/m", {"AWS_REGION": "eu-west-1"}, "bedrock-mantle.eu-west-1.api.aws/v1"),
        ("bedrock/anthropic.m", {"AWS_REGION": "r"}, "bedrock-mantle.r.api.aws/anthropic"),
        ("vertex/m", {}, "aiplatform.googleapis.com/v1/projects/p/locations/global"),
        (
            "vertex/claude",
            {"GOOGLE_CLOUD_LOCATION": "eu"},
            "aiplatform.eu.rep.googleapis.com/v1/projects/p/locations/eu",
        ),
        (
            "vertex/m",
            {"GOOGLE_CLOUD_LOCATION": "us-east5"},
            "us-east5-aiplatform.googleapis.com/v1/projects/p/locations/us-east5",
        ),
    ],
)
def test_the_clouds_addresses(monkeypatch, name, settings, url):
    for variable, value in {"GOOGLE_CLOUD_PROJECT": "p", **settings}.items():
        monkeypatch.setenv(variable, value)
    resolved = providers.resolve(ModelSpec(name))
    assert (resolved.base_url, providers.resolve(resolved)) == (f"https://{url}", resolved)


@pytest.mark.parametrize("region", ["", "x.example/"])
def test_a_region_must_be_given_and_be_a_plain_name(monkeypatch, region):
    monkeypatch.setenv("AWS_REGION", region)
    monkeypatch.delenv("AWS_DEFAULT_REGION", raising=False)
    with pytest.raises(callgauge.InputError, match="Set AWS_REGION"):
        providers.resolve(ModelSpec("bedrock/m"))


VERTEX = "/v1/projects/p/locations/global/publishers"


@pytest.mark.parametrize(
    ("name", "vendor", "stream", "path"),
    [
        ("bedrock/m", "openai", False, "/v1/chat/completions"),
        ("bedrock/anthropic.m", "anthropic", False, "/anthropic/v1/messages"),
        ("bedrock-responses/m", "openai-responses", False, "/openai/v1/responses"),
        ("vertex/m", "gemini", False, f"{VERTEX}/google/models/m:generateContent"),
        ("vertex/m", "gemini", True, f"{VERTEX}/google/models/m:streamGenerateContent?alt=sse"),
        ("vertex/claude@1", "anthropic", False, f"{VERTEX}/anthropic/models/claude@1:rawPredict"),
        ("vertex/claude", "anthropic", True, f"{VERTEX}/anthropic/models/claude:streamRawPredict"),
    ],
)
def test_the_clouds_take_the_vendors_formats_with_a_bearer(
    server, monkeypatch, name, vendor, stream, path
):
    monkeypatch.setenv("GOOGLE_CLOUD_PROJECT", "p")
    monkeypatch.setenv(providers.find(name).key_env, "its-key")
    server.script(vendors.REPLIES[vendor]("Hi", []))
    reply = ask(server.origin, name=name, limits=RunLimits(stream=stream))
    (seen,) = server.seen
    assert (reply.message.content, seen.path) == ("Hi", path)
    assert (seen.headers["authorization"], "x-api-key" in seen.headers) == ("Bearer its-key", False)
    assert ("anthropic_version" in seen.body) == ("claude" in name)
    assert ("model" in seen.body) == name.startswith("bedrock")


@pytest.fixture
def google_account(server, monkeypatch, tmp_path):
    """A service account whose tokens come from the test's server."""
    trustme = pytest.importorskip("trustme")
    key = trustme.CA(key_type=trustme.KeyType.RSA).private_key_pem.bytes().decode()
    account = {"type": "service_account", "client_email": "a@p.example", "project_id": "p"}
    account |= {"private_key": key, "token_uri": f"{server.origin}/token"}
    (tmp_path / "account.json").write_text(json.dumps(account))
    monkeypatch.setenv("GOOGLE_APPLICATION_CREDENTIALS", str(tmp_path / "account.json"))
    monkeypatch.setenv("GOOGLE_CLOUD_PROJECT", "p")
    monkeypatch.setenv("NO_GCE_CHECK", "true")
    return tmp_path / "account.json"


def test_googles_token_is_renewed_when_it_expires(server, google_account):
    lifetimes = [1, 3600]

    def answer(seen):
        if seen.path != "/token":
            return vendors.gemini("Hi", [])
        return {"access_token": f"token-{len(lifetimes)}", "expires_in": lifetimes.pop(0)}

    async def thrice(model):
        return [await model.complete(QUESTION) for _ in range(3)]

    server.answer = answer
    with_model(server.url, thrice, name="vertex/m")
    sent = [seen.headers["authorization"] for seen in server.seen if seen.path != "/token"]
    assert sent == ["Bearer token-2", "Bearer token-1", "Bearer token-1"]


def test_bad_google_credentials_get_their_cure(server, google_account):
    server.script(Answer({"error": "invalid_grant"}, 400))
    command = ("run", "toy/many", "--model", "vertex/m", "--base-url", server.url)
    assert "gcloud auth" in cli(*command, code=3).stdout
    google_account.write_text("{")
    assert "gcloud auth" in cli(*command, code=2).stderr


def test_base_urls_pair_with_the_models_that_have_servers(server):
    models = ("--model", "openai/a", "--model", "baseline/silent", "--model", "openai/b")
    urls = ("--base-url", f"{server.origin}/one", "--base-url", f"{server.origin}/two")
    cli("run", "toy/many", *models, *urls, "--limit", 1)
    assert sorted((seen.body["model"], seen.path[:4]) for seen in server.seen) == [
        ("a", "/one"),
        ("b", "/two"),
    ]
    for command in (("run", "toy/many"), ("doctor",)):
        assert "given 2 times" in cli(*command, *models[:2], *urls, code=2).stderr
