import csv
import io
import sqlite3
from contextlib import closing

import pytest

from callgauge import InputError
from callgauge.api.leaderboard import leaderboard
from callgauge.core.suite import Group
from tests.support import cli, cli_json
from tests.support.runs import passing, played, store


def cells(board):
    return {row.run: row.scores[board.ranked_by] for row in board.rows}


def test_runs_that_cannot_be_told_apart_share_their_ranks():
    for name, passed in {"best": 95, "good": 62, "alike": 58, "poor": 10}.items():
        store(name, passing(passed, 100))
    ranks = [(name, cell.rank, cell.worst_rank) for name, cell in cells(leaderboard()).items()]
    assert ranks == [("best", 1, 1), ("good", 2, 3), ("alike", 2, 3), ("poor", 4, 4)]
    assert "2-3" in cli("leaderboard").stdout
    rows = list(csv.DictReader(io.StringIO(cli("leaderboard", "--csv").stdout)))
    assert (rows[0]["run"], rows[0]["score"], rows[0]["rank"]) == ("best", "0.95", "1")


def test_cohorts_of_a_suite_are_told_apart_though_the_first_cohort_lacks_it():
    for name in "ab":
        store(name, passing(1, 9))
    for name in "cd":
        store(name, passing(1, 2, suite="toy/few"), plan={"fingerprint": {"protocol": name}})
    cohorts = leaderboard().columns[0].cohorts
    assert len(set(cohorts)) == 3 and cohorts[2].endswith("with a different protocol")


def test_only_like_is_ranked_with_like():
    store("a", passing(90, 100))
    store("b", passing(10, 100))
    store("sample", passing(20, 20), plan={"size": 100})
    store("other_sample", passing(40, 40)[20:], plan={"size": 100})
    store("rescored", passing(100, 100), plan={"fingerprint": {"data": "2"}})
    store("unfinished", passing(50, 50), plan={"size": 100, "tasks": 100, "episodes": 100})
    store("skipped", played([1.0] * 99 + [None]), errors="skip")
    found = cells(leaderboard())
    assert [(found[name].rank, found[name].cohort) for name in "ab"] == [(1, 0), (2, 0)]
    assert len({found[name].cohort for name in ("a", "sample", "other_sample", "rescored")}) == 4
    assert found["sample"].sample and not found["a"].sample
    assert all(found[n].partial and found[n].rank is None for n in ("unfinished", "skipped"))
    said = cli("leaderboard").stdout
    for words in ("with a different data", "A sample of 20 tasks", "Partial, and so not ranked"):
        assert words in said


def test_columns_come_from_the_runs_and_an_official_score_needs_all_its_parts():
    whole = (Group.weighted("novel", "Its formula", ("novel/a", 3), ("novel/b", 1)),)
    episodes = passing(4, 4, suite="novel/a") + passing(0, 4, suite="novel/b")
    store("full", episodes, groups=whole, plan={"capability": "juggling"})
    alone = leaderboard()
    assert (alone.ranked_by, alone.rows[0].scores["novel"].score) == ("novel", 0.75)
    store("half", episodes[:4] + passing(1, 4), groups=whole)
    full, half = leaderboard(by="juggling").rows
    assert full.scores["juggling"].score == 0.5
    assert "novel" not in half.scores and half.scores["novel (mean)"].score == 1
    with pytest.raises(InputError, match="Nearest: juggling"):
        leaderboard(by="jugling")


def test_the_pareto_front_leaves_out_what_is_beaten_or_unpriced():
    store("cheap", passing(5, 10, cost=0.001, seconds=9.0))
    store("beaten", passing(4, 10, cost=0.002, seconds=5.0))
    store("strong", passing(9, 10, cost=0.01, seconds=2.0))
    store("unpriced", passing(1, 10, seconds=1.0))
    assert {name: cell.front for name, cell in cells(leaderboard()).items()} == {
        "strong": ("cost", "seconds"),
        "cheap": ("cost",),
        "beaten": (),
        "unpriced": ("seconds",),
    }


def test_vendor_and_openness_come_from_the_config(tmp_path):
    entry = '[models.mine]\nmodel = "openai/m"\nvendor = "Acme"\nopen = true'
    (tmp_path / "callgauge.toml").write_text(entry)
    store("a", passing(1, 2))
    store("b", passing(0, 2), model="openai/other")
    rows = cli_json("leaderboard")["rows"]
    assert [(row["vendor"], row["open"]) for row in rows] == [("Acme", True), (None, None)]


def test_runs_of_one_name_in_two_folders_stay_apart():
    one, other = store("x/run", passing(1, 2)), store("y/run", passing(2, 2))
    assert [row.run for row in leaderboard([one, other, one]).rows] == [str(other), str(one)]


@pytest.mark.parametrize("command", ["compare good", "leaderboard", "view", "export"])
def test_a_file_that_cannot_be_read_gets_a_message_and_is_left_alone(command, runs):
    good, newer = store("good", passing(100, 200)), store("newer", passing(1, 2))
    with closing(sqlite3.connect(newer)) as db:
        db.execute("PRAGMA user_version = 99")
    (runs / "text.sqlite").write_text("Some notes, and no database.")
    (runs / "cut.sqlite").write_bytes(good.read_bytes()[:9000])
    before = {file: file.read_bytes() for file in runs.iterdir()}
    for name, cause in {"newer": "Upgrade", "text": "damaged", "cut": "damaged"}.items():
        assert cause in cli(*command.split(), name, code=2).stderr
    assert [row.run for row in leaderboard().rows] == ["good"]
    assert {file: file.read_bytes() for file in runs.iterdir()} == before
