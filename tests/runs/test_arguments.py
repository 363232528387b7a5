import threading

import pytest

import callgauge
from callgauge import InputError
from tests.support import cli, cli_json
from tests.support.server import completion, error


def test_models_run_side_by_side_each_as_its_own_run(server):
    both_at_once = threading.Barrier(2, timeout=30)

    def answer(seen):
        both_at_once.wait()
        return completion("yes" if seen.body["model"] == "a" else "no")

    server.answer = answer
    models = [
        word for name in ("openai/a", "vllm/b", "baseline/gold") for word in ("--model", name)
    ]
    options = ("--base-url", server.url, "--concurrency", 1, "--name", "night")
    results = cli_json("run", "toy/few", *models, *options)
    scores = {one["run"]: one["scores"]["toy/few"]["score"] for one in results}
    assert scores == {"night-a": 1, "night-b": 0, "night-gold": 1}
    assert cli("run", "toy/few", *models, *options).stdout.count("complete, 4 of 4") == 3
    assert len(server.seen) == 8


def test_one_models_trouble_does_not_stop_another(server):
    server.answer = lambda seen: error(401) if seen.body["model"] == "a" else completion("yes")
    runs = callgauge.run_many("toy/many", ["openai/a", "openai/b"], base_url=server.url)
    assert [(run.name, run.status) for run in runs] == [("a-1", "incomplete"), ("b-1", "complete")]


def test_one_models_missing_key_is_found_before_anything_is_spent(server, runs, monkeypatch):
    monkeypatch.setenv("OPENAI_BASE_URL", server.url)
    with pytest.raises(InputError, match="GROQ_API_KEY"):
        callgauge.run_many("toy/few", ["openai/a", "groq/b"])
    assert (server.seen, list(runs.glob("*.sqlite"))) == ([], [])


CONFIG = """
[defaults]
model = "tuned"
limit = 2

[models.tuned]
model = "vllm/org/tuned-é"
base_url = "{url}"
key_env = "TEAM_KEY"
temperature = 0.5
seed = 7
extra_body = {{ top_k = 3 }}
headers = {{ X-Team = "search" }}

[prices.tuned]
input = 1
output = 1
"""


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_config_file_gives_models_prices_and_defaults(server, tmp_path, monkeypatch, encoding):
    monkeypatch.setenv("TEAM_KEY", "secret")
    text = CONFIG.format(url=server.url).replace("\n", "\r\n")
    (tmp_path / "callgauge.toml").write_bytes(text.encode(encoding))
    server.script(error(400), completion("yes"))
    assert callgauge.run("toy/few", sampling={"seed": 8}).name == "tuned-1"
    run = callgauge.resume("tuned-1")
    assert (run.status, run.summary.episodes.planned) == ("complete", 2)
    assert run.summary.usage["agent"].cost == pytest.approx(24e-6)
    seen = server.seen[-1]
    del seen.body["messages"]
    assert seen.body == {"model": "org/tuned-é", "temperature": 0.5, "seed": 8, "top_k": 3}
    assert (seen.headers["authorization"], seen.headers["x-team"]) == ("Bearer secret", "search")
    with pytest.raises(InputError, match="Nearest: tuned"):
        callgauge.run("toy/few", "tund")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[defaults\n", r"not valid TOML.*line 1"),
        ("[default]\n", "Nearest: defaults"),
        ("[defaults]\nmax-cost = 1", r"key in \[defaults\]: 'max-cost'. Nearest: max_cost"),
        ("[defaults]\nlimit = 0", r"\[defaults\], key `limit`: expected `int` >= 1"),
        ("[models.a]\ntemperature = '1'", r'\[models."a"\], key `temperature`: expected `float`'),
        ("[models.a]\napi_key = 'sk-hidden'", "name their variable with `key_env`"),
        ("[models.gpt-4.1]\nseed = 1", "holds a dot in quotes"),
        ("[prices.a]\ninput = 1", "lacks the required field `output`"),
        ("[prices.a]\ninput = nan\noutput = 1", "key `input`"),
        ("models = 1", "must be made of tables"),
    ],
)
def test_a_mistake_in_the_config_is_named(tmp_path, text, message):
    (tmp_path / "callgauge.toml").write_text(text)
    with pytest.raises(InputError, match=f"callgauge.toml.*{message}") as caught:
        callgauge.run("toy/few", "baseline/gold")
    assert "sk-hidden" not in str(caught.value)
