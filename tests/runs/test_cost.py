import pytest

import callgauge
from callgauge import InputError
from callgauge.core.chat import Usage
from callgauge.core.run import ModelSpec, Price
from callgauge.models import providers
from callgauge.models.pricing import find_tariff
from tests.support import cli, cli_json
from tests.support.server import completion

A_CENT = 0.01


@pytest.fixture
def priced(tmp_path):
    """Each reply of the test server, with its 10 tokens in and 2 out, costs a cent."""
    (tmp_path / "callgauge.toml").write_text('[prices."openai/m"]\ninput = 800\noutput = 1000\n')


def test_cached_and_written_input_have_prices_of_their_own():
    usage = Usage(input=1_000_000, cached=500_000, cache_written=100_000, output=100_000)
    for price, cost in [(Price(2, 10), 3), (Price(2, 10, cached=0, cache_written=3), 2.1)]:
        assert find_tariff(ModelSpec("a/b"), {"a/b": price})(usage) == pytest.approx(cost)


def test_a_list_price_holds_only_for_that_model_at_that_server():
    def tariff(name, url=None):
        return find_tariff(providers.resolve(ModelSpec(name, url)), {})

    assert tariff("openai/gpt-4.1")(Usage(input=10**6, output=10**6)) == pytest.approx(10)
    assert tariff("anthropic/claude-opus-4-5") and tariff("gemini/gemini-2.5-pro")
    assert tariff("openai/ft:gpt-4.1:ours") is None
    assert tariff("openai/gpt-4.1", "http://localhost:8000/v1") is None
    assert tariff("openai/gpt-4.1", "https://models.example/v1") is None


def test_cost_is_counted_by_role_and_an_unknown_one_is_not_zero(server, priced):
    server.script(completion("STOP"))
    options = ("--model", "openai/m", "--user-model", "openai/u", "--base-url", server.url)
    shown = cli("run", "toy/dialogue", *options, "--name", "r").stdout
    agent, user, total = (
        line for line in shown.splitlines() if line.startswith(("agent", "user", "all"))
    )
    assert (agent.split()[-1], user.split()[-1]) == ("$0.010", "unknown")
    assert total.endswith("over $0.010")
    usage = cli_json("show", "r")["usage"]
    assert (usage["agent"]["cost"], usage["user"]["cost"]) == (A_CENT, None)


def test_max_cost_stops_a_run_and_counts_its_earlier_attempts(server, priced):
    first = callgauge.run("toy/many", "openai/m", base_url=server.url, max_cost=0.5, name="r")
    assert (first.status, "--max-cost $0.5" in first.summary.stopped) == ("incomplete", True)
    assert first.summary.usage["agent"].cost == pytest.approx(len(server.seen) * A_CENT)
    assert 50 <= len(server.seen) <= 51
    callgauge.resume("r")
    assert len(server.seen) <= 51
    callgauge.resume("r", max_cost=1)
    assert 100 <= len(server.seen) <= 101
    assert callgauge.resume("r", max_cost=9).status == "complete"
    assert len(server.seen) == 300


def test_max_cost_needs_a_price_and_token_counts(server, priced):
    with pytest.raises(InputError, match=r'\[prices."openai/other"\]'):
        callgauge.run("toy/many", "openai/other", base_url=server.url, max_cost=1)
    assert server.seen == []
    server.script(completion("yes") | {"usage": None})
    run = callgauge.run("toy/many", "openai/m", base_url=server.url, max_cost=1, concurrency=1)
    assert ("no token counts" in run.summary.stopped, len(server.seen)) == (True, 1)


def test_a_dry_run_sends_and_stores_nothing(server, runs, priced):
    command = ("run", "toy/dialogue", "--model", "openai/m", "--user-model", "openai/gpt-4.1")
    result = cli_json(*command, "--base-url", server.url, "--trials", 3, "--dry-run")
    agent, user = result["roles"]["agent"], result["roles"]["user"]
    assert (result["episodes"], agent["requests"], user["requests"]) == (3, 12, 6)
    assert agent["cost"] == pytest.approx((agent["input"] * 800 + agent["output"] * 1000) / 1e6)
    assert user["cost"] is None
    assert (server.seen, runs.exists()) == ([], False)


def test_a_dry_run_needs_no_key_and_knows_list_prices():
    shown = cli("run", "toy/many", "--model", "openai/gpt-4.1", "--dry-run").stdout
    assert "300 episodes to play" in shown
    assert "$0.0" in shown
    assert "For toy/many they are a floor" in shown


def test_a_dry_run_of_a_begun_run_counts_what_is_left(server, priced):
    options = {"base_url": server.url, "name": "r"}
    scored = callgauge.run("toy/many", "openai/m", max_cost=0.2, **options).summary.episodes.scored
    assert callgauge.estimate("toy/many", "openai/m", **options).episodes == 300 - scored
