import re
import sys
import tomllib
from pathlib import Path

import pytest

import callgauge
from callgauge.benchmarks import catalog
from tests.support import ROOT, cli

EXAMPLE = ROOT / "examples" / "benchmark"
SOURCE = (EXAMPLE / "guessing.py").read_text()


def forget_benchmarks():
    catalog._registered.cache_clear()
    catalog._load.cache_clear()
    sys.modules.pop("guessing", None)


@pytest.fixture
def install(tmp_path, monkeypatch):
    """Lays the example out as pip would, with some of its text changed."""

    def lay_out(old="", new=""):
        assert old in SOURCE
        project = tomllib.loads((EXAMPLE / "pyproject.toml").read_text())["project"]
        ((group, entries),) = project["entry-points"].items()
        (info := tmp_path / "site" / "guessing-1.dist-info").mkdir(parents=True)
        (info / "METADATA").write_text("Name: guessing\nVersion: 1\n")
        lines = [f"{name} = {value}" for name, value in entries.items()]
        (info / "entry_points.txt").write_text("\n".join([f"[{group}]", *lines]))
        (info.parent / "guessing.py").write_text(SOURCE.replace(old, new, 1))
        monkeypatch.syspath_prepend(info.parent)
        monkeypatch.setenv("PYTHONPATH", str(info.parent))
        forget_benchmarks()

    yield lay_out
    monkeypatch.undo()
    forget_benchmarks()


def test_the_tutorial_keeps_the_contract_and_can_be_won_by_halving(install):
    install()
    checks = callgauge.check_benchmark("guessing")
    assert [check.status for check in checks] == ["ok"] * 6
    Path("halving.py").write_text(
        "def play(messages, tools):\n"
        "    low, high = 1, 100\n"
        "    while hint := tools['guess'](number := (low + high) // 2):\n"
        "        low, high = (number + 1, high) if hint == 'higher' else (low, number - 1)\n"
    )
    score = callgauge.run("guessing", "python/halving:play").scores["guessing/numbers"]
    assert (score.score, score.scored) == (1, 20)
    assert callgauge.run("guessing", "baseline/silent").scores["guessing/numbers"].score == 0


def test_the_command_exits_1_on_a_breach(install):
    install('halving", 20', 'halving", 21')
    assert "failed guessing/numbers: tasks. Its `size`" in cli("check", "guessing", code=1).stdout


def test_the_tutorial_shows_the_example_and_uses_only_public_names():
    page = (ROOT / "docs" / "plugins.md").read_text()
    assert SOURCE in page and (EXAMPLE / "pyproject.toml").read_text() in page
    assert set(re.findall(r"\bcg\.(\w+)", SOURCE)) <= set(callgauge.__all__)
    assert all(getattr(callgauge, name) for name in callgauge.__all__)


@pytest.mark.parametrize(
    ("old", "new", "check", "said"),
    [
        ('"guessing/numbers"', '"numbers"', "names", "must begin with guessing/"),
        ("[Numbers()]", "[Numbers()], [cg.Group.mean('guessing', '', 'x')]", "names", "no suite"),
        ('Benchmark("guessing"', 'Benchmark("game"', "names", "has the name guessing"),
        ('halving", 20', 'halving", 21', "tasks", "`size` is 21, but it has 20"),
        ("cg.Task(id,", "cg.Task('a',", "tasks", "20 tasks have the id a"),
        ('b"%d" % n', 'b""', "tasks", "All tasks have one hash"),
        ("[Numbers()]", "[type('N', (Numbers,), {'disputes': {'x': ''}})()]", "tasks", "x is no"),
        ('{"rules": "1"}', '{"rules": 1}', "tasks", "fingerprint must map names to text"),
        ("range(3, 100, 5)", "1 / 0", "tasks", "ZeroDivisionError.* in guessing.py, line"),
        ('cg.content_hash(b"%d" % n)', "str(hash(id))", "hashes", "differ in another process"),
        ("(ValueError, ", "(", "bad replies", "Given arguments that are not JSON"),
        ("else cg.End()", "else await self.start()", "bad replies", "never ends"),
        (", mistake=cg.Mistake(cg.Kind.WRONG_ANSWER, reason)", "", "bad replies", "`mistake`"),
        ("Verdict(1.0", "Verdict(100", "gold", "score is 100, which is not a number from 0 to 1"),
        ("len(self.observations)}", "'few'}", "gold", "is 'few', which is not a number"),
        ("Verdict(1.0", "Verdict(1.0, expected=7", "gold", "cannot be stored"),
        ('"number": task.data', '"number": 3', "gold", "fails number_8: expected 8"),
        ("secret, []", "secret, globals().setdefault(f's{secret}', [])", "replay", "differently"),
    ],
)
def test_each_breach_is_named(install, old, new, check, said, monkeypatch):
    monkeypatch.setattr("callgauge.runs.contract.SAMPLE", 2)
    if check != "hashes":  # A second process is slow to start.
        monkeypatch.setattr("callgauge.runs.contract._same_elsewhere", lambda *given: "")
    install(old, new)
    found = {one.name.partition(": ")[2]: one for one in callgauge.check_benchmark("guessing")}
    assert found[check].status == "failed" and re.search(said, found[check].detail)


def test_users_prerequisites_and_missing_gold_are_handled():
    assert {check.status for check in callgauge.check_benchmark("toy/dialogue")} == {"ok"}
    statuses = {check.name: check.status for check in callgauge.check_benchmark("toy/recall")}
    assert statuses["toy/recall (fc): gold"] == "absent" and "failed" not in statuses.values()


def test_a_suite_that_raises_is_listed_with_the_others(install):
    install("    def fingerprint(", "    def lacks(self):\n        1 / 0\n\n    def fingerprint(")
    needs = {one.name: one.needs for one in callgauge.list_suites()}
    assert "ZeroDivisionError" in needs["guessing/numbers"] and "bfcl" in needs
