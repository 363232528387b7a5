import sqlite3
from contextlib import closing

import pytest

import callgauge
from callgauge import InputError


@pytest.fixture
def path():
    return callgauge.run("toy/few", "baseline/gold", name="r").path


def change(path, statement):
    with closing(sqlite3.connect(path)) as db, db:
        db.execute(statement)


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda path: path.write_text("notes " * 999), "not a callgauge run"),
        (lambda path: path.write_bytes(path.read_bytes()[:5000]), "damaged"),
        (lambda path: change(path, "UPDATE run SET header = '{}'"), "damaged"),
        (lambda path: change(path, "PRAGMA application_id = 7"), "not a callgauge run"),
        (lambda path: change(path, "PRAGMA user_version = 99"), "format 99.*Upgrade"),
    ],
)
def test_a_file_that_cannot_be_used_is_left_alone(path, spoil, message, caplog):
    spoil(path)
    before = path.read_bytes()
    for use in (
        callgauge.load_run,
        callgauge.resume,
        lambda r: callgauge.run("toy/few", "baseline/gold", name=r),
    ):
        with pytest.raises(InputError, match=message):
            use("r")
    assert callgauge.list_runs() == []
    assert "r.sqlite" in caplog.text
    assert path.read_bytes() == before


def test_an_empty_file_from_an_early_kill_is_started_afresh(path):
    path.write_bytes(b"")
    assert callgauge.run("toy/few", "baseline/gold", name="r").status == "complete"


def test_a_run_is_found_by_name_or_path(path, tmp_path):
    (tmp_path / "odd #?% name").write_bytes(path.read_bytes())
    for run in ("r", "r.sqlite", "runs/r", path, "odd #?% name"):
        assert callgauge.load_run(run).scores["toy/few"].score == 1
    with pytest.raises(InputError, match=r"Unknown run 'rr'\. Nearest: r\."):
        callgauge.load_run("rr")


def test_unnamed_runs_never_collide():
    assert len({callgauge.run("toy/few", "baseline/gold").name for _ in range(3)}) == 3


def test_the_file_can_be_queried_as_documented(path):
    query = """SELECT task, score, json_extract(transcript, '$.messages[1].content')
        FROM episodes JOIN transcripts ON episode = id ORDER BY task"""
    with closing(sqlite3.connect(path)) as db:
        assert db.execute(query).fetchone() == ("few_0", 1, "yes")
