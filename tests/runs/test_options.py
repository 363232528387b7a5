"""A plug-in declares its options and its excuses, as the built-in benchmarks do."""

import pytest
import toy_benchmark as toy

import callgauge
from callgauge import InputError, Option
from tests.support import cli, cli_json
from tests.support.server import completion, error

WORD = Option("word", "The right answer", ("yes", "ja"), "yes")


@pytest.fixture
def worded(monkeypatch, server):
    def environment(suite, task, context):
        question = toy.Question(task, context)

        async def verdict():
            return toy.verdict(question.answer == suite.option("word"))

        question.verdict = verdict
        return question

    takes = (WORD, Option("notes", "A file", is_path=True), Option("n", "A number", check=int))
    monkeypatch.setattr(toy.Toy, "takes", takes)
    monkeypatch.setattr(toy.Toy, "environment", environment)
    server.script(completion("ja"))
    return lambda **options: callgauge.run("toy/few", "openai/m", base_url=server.url, **options)


def test_an_option_reaches_the_suite_and_its_fingerprint(worded):
    runs = [worded(suite_options=one) for one in ({}, {"word": "yes"}, {"word": "ja", "n": 3})]
    assert [run.scores["toy/few"].score for run in runs] == [0, 0, 1]
    usual, same, other = (run.summary.fingerprints["toy/few"] for run in runs)
    assert (same, other) == (usual, usual | {"word": "ja", "n": "3"})


def test_a_run_keeps_its_options(worded, server):
    server.script(error(400), completion("ja"))
    assert worded(suite_options={"word": "ja"}, name="r").status == "incomplete"
    with pytest.raises(InputError, match="--set word: was ja"):
        worded(name="r")
    assert callgauge.resume("r").scores["toy/few"].score == 1
    assert callgauge.rescore("r").changes == []


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"suite_options": {"word": "oui"}}, "one of yes, ja, not 'oui'"),
        ({"suite_options": {"notes": "absent.txt"}}, "absent.txt, which does not exist"),
        ({"suite_options": {"n": "many"}}, "option n is not valid"),
        ({"suite_options": {"word": ""}}, "has no value"),
        ({"suite_options": {"split": "test"}, "split": "train"}, "disagree"),
    ],
)
def test_a_bad_value_is_refused_before_any_request(worded, server, options, message):
    with pytest.raises(InputError, match=message):
        worded(**options)
    assert not server.seen


def test_an_option_that_no_suite_takes_gets_a_warning_and_is_not_stored():
    flags = ("--split", "train", "--set", "token=secret", "--json")
    done = cli("run", "toy/few", "--model", "baseline/silent", *flags)
    assert all(f"Ignoring the option '{name}'" in done.stderr for name in ("split", "token"))
    assert "secret" not in done.stdout + done.stderr
    assert "like split=test" in cli("run", "toy/few", "--set", "split", code=2).stderr


def test_a_flag_is_an_alias_of_its_option(mirror):
    def play(*flags):
        models = ("--model", "baseline/gold", "--user-model", "baseline/gold", "--limit", 1)
        summary = cli_json("run", "tau/airline", *models, *flags)
        return summary["settings"]["options"], summary["fingerprints"]

    assert play("--split", "test") == play("--set", "split=test")
    assert play("--split", "test")[0] == {"split": "test"}


def test_suites_lists_the_options():
    options = {one["name"]: one["options"] for one in cli_json("suites")}
    assert [one["name"] for one in options["tau/retail"]] == ["prompts", "split"]
    assert "split=base|train|test" in cli("suites").stdout


def test_a_plug_in_has_excuses_of_its_own(monkeypatch):
    async def verdict(environment):
        return callgauge.Verdict(0.0, excuse="tide")

    monkeypatch.setattr(toy.Question, "verdict", verdict)
    with monkeypatch.context() as patch:
        patch.setattr(toy.Toy, "excuses", {"tide": callgauge.Excuse("benchmark", "Wait.")})
        callgauge.run("toy/few", "baseline/silent", name="r", limit=2)
    (blame,) = callgauge.load_run("r").summary.blame
    assert (blame.party, blame.cause, blame.count, blame.cure) == ("benchmark", "tide", 2, "Wait.")
