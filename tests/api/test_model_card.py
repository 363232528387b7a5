import csv
import io

import pytest
from markdown_it import MarkdownIt

import callgauge
from callgauge import InputError
from callgauge.core.run import Against
from callgauge.core.suite import Group
from callgauge.report.document import escape
from tests.support import cli, cli_json
from tests.support.runs import HOSTILE, passing, played, store

BOTH = Group.mean("toy", "Mean of both", "toy/many", "toy/few")
COLUMNS = ("--column", "toy", "--column", "toy/few")


def both(many, few):
    return passing(many, 10) + passing(few, 4, suite="toy/few")


def test_a_row_for_each_run_and_a_column_for_each_name_in_the_order_given():
    store("tuned", both(9, 4), model="org/model@v2", groups=(BOTH,))
    store("base", both(5, 0), model="ollama/qwen3:8b", groups=(BOTH,))
    table = (
        "| Model | toy | toy/few |\n"
        "| --- | --: | --: |\n"
        "| org/model@v2 (fc) | 95.0% | 100.0% |\n"
        "| ollama/qwen3:8b (fc) | 25.0% | 0.0% |\n"
    )
    printed = cli("leaderboard", "tuned", "base", "--markdown", *COLUMNS)
    assert (printed.stdout, printed.stderr) == (table, "")
    assert callgauge.model_card(["tuned", "base"], columns=["toy", "toy/few"]) == table
    assert cli("leaderboard", "base", "--csv", *COLUMNS).stdout == (
        "run,model,mode,toy,toy/few\nbase,ollama/qwen3:8b,fc,0.25,0.0\n"
    )
    assert "95.0%" in cli("leaderboard", *COLUMNS).stdout


@pytest.mark.parametrize(
    ("episodes", "fields", "why"),
    [
        (passing(4, 4), {"plan": {"size": 9}}, "a sample"),
        (passing(4, 4), {"plan": {"size": 9, "tasks": 9, "episodes": 9}}, "4 of 9"),
        (passing(4, 4), {"plan": {"episodes": 8}}, "4 of 8"),
        (played([1.0, None]), {}, "1 of 2"),
        (played([1.0, None]), {"errors": "skip"}, "1 of 2"),
        (played([1.0, None]), {"errors": "zero"}, "1 of 2"),
        (passing(4, 4), {"plan": {"caveats": ("Other prompts.",)}}, "Other prompts."),
        (
            passing(4, 4),
            {
                "plan": {"size": 9, "tasks": 9, "episodes": 9},
                "against": Against("old", "better", 4, {"toy/many": 5}),
            },
            "a sample",
        ),
    ],
)
def test_a_figure_that_is_not_official_is_left_out_with_its_reason(episodes, fields, why, caplog):
    store("one", episodes, groups=(Group.mean("toy", "All", "toy/many"),), **fields)
    columns = ["toy", "toy/many"]
    assert callgauge.model_card(columns=columns).endswith("| openai/m (fc) | n/a | n/a |\n")
    assert callgauge.model_card(columns=columns, format="csv").endswith("one,openai/m,fc,,\n")
    assert "one has no official figure for toy, toy/many." in caplog.text and why in caplog.text


def test_a_group_needs_a_formula_and_all_of_its_parts():
    store("whole", both(5, 2), groups=(BOTH, Group.pooled("toy/pool", "toy/many", "toy/few")))
    store("half", passing(4, 4, suite="toy/few"), groups=(BOTH,))
    store("other", passing(1, 1, suite="else/where"))
    card = cli_json("leaderboard", *COLUMNS, "--column", "toy/pool")
    rows = {row["run"]: row for row in card["rows"]}
    assert {name: row["scores"] for name, row in rows.items()} == {
        "half": {"toy/few": 1.0},
        "whole": {"toy": 0.5, "toy/few": 0.5},
    }
    assert "toy/many" in rows["half"]["withheld"]["toy"]
    assert "no formula" in rows["whole"]["withheld"]["toy/pool"]
    assert "| openai/m (fc) | other | n/a |" in callgauge.model_card(
        ["whole", "other"], columns="toy"
    )


def test_a_figure_that_is_no_percentage_keeps_its_scale():
    store("one", passing(5, 10), groups=(Group("toy", "All", {"toy/many": 1.0}, scale=8.0),))
    assert "| 4.00 | 50.0% |" in callgauge.model_card(columns=["toy", "toy/many"])


def test_figures_that_were_not_measured_alike_say_so():
    for user in "ab":
        store(user, passing(5, 10), plan={"fingerprint": {"data": "1", "user": user}})
    store("sample", passing(5, 10), plan={"size": 20, "fingerprint": {"data": "2"}})
    said = "The figures for toy/many were measured with a different user."
    assert said in cli("leaderboard", "--column", "toy/many", "--markdown").stdout
    assert said in cli("leaderboard", "--column", "toy/many", "--csv").stderr


def test_bad_requests_name_their_cause():
    store("one", passing(5, 10))
    assert "Nearest: toy/many" in cli("leaderboard", "--column", "toy/mny", code=2).stderr
    assert "Unknown column" in cli("leaderboard", "--column", "mean of suites", code=2).stderr
    assert "--by" in cli("leaderboard", "--column", "toy/many", "--by", "toy/many", code=2).stderr
    with pytest.raises(InputError, match="at least one"):
        callgauge.model_card(columns=[])
    with pytest.raises(InputError, match="Unknown format"):
        callgauge.model_card(columns="toy/many", format="html")


def test_hostile_names_stay_text():
    store("one", passing(1, 2, suite=HOSTILE), model=HOSTILE)
    page = MarkdownIt().enable("table").render(callgauge.model_card(columns=HOSTILE))
    assert page.count("<td") == 2
    for sign in ("<script", "<img", "<a ", "<code", "<h1", "@team", "http://", "\x1b"):
        assert sign not in page
    rows = csv.reader(io.StringIO(callgauge.model_card(columns=HOSTILE, format="csv")))
    assert not any(cell.startswith("=") for row in rows for cell in row)


@pytest.mark.parametrize(
    "name",
    [
        "ollama/qwen3:8b",
        "org/model@v2",
        "org/model@v2.1",
        "ollama/hf.co/org/Model-GGUF:Q4_K_M",
        "openai/ft:gpt-4o-mini:acme::A1b2:ckpt-step-10",
        "bedrock/anthropic.claude-3-haiku-20240307-v1:0",
        "vertex/claude-3-5-sonnet@20240620",
        "python/agents.shop:answer",
        "2026-01-01T10:20:30",
        "pass@3 in C#",
    ],
)
def test_ordinary_names_are_written_as_they_are(name):
    assert escape(f"{name} (fc)") == f"{name} (fc)"


@pytest.mark.parametrize("name", ["openai/@cf/meta/llama-3.1-8b", "org/my_model@v2.1-beta"])
def test_a_name_that_looks_like_a_link_is_set_as_code(name):
    assert escape(f"{name} (fc)") == f"`{name}` (fc)"


@pytest.mark.parametrize(
    "link", ["@team", "_@team", "é@team", "me@host.test", "#12", "o/r#12", ":tada:", "www.a.test"]
)
def test_no_other_text_makes_a_link(link):
    shown = MarkdownIt().renderInline(escape(f"see {link} there"))
    assert link not in shown and shown.replace("\u2060", "") == f"see {link} there"
