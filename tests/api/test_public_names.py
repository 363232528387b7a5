"""`import callgauge` offers what the commands do."""

import callgauge
from tests.support import ROOT

RELEASED = """Benchmark CallgaugeError Context End Environment Group InputError Kind Message Mistake
Reply Request Run Script Suite Task Tool ToolCall Verdict check_benchmark compare content_hash
doctor estimate export leaderboard list_runs list_suites load_run replay rescore resume run
run_many"""


def test_every_name_loads_and_no_released_one_has_gone():
    assert set(RELEASED.split()) <= set(callgauge.__all__) == set(dir(callgauge))
    assert all(callable(getattr(callgauge, name)) for name in callgauge.__all__)


def test_each_function_is_in_the_manual():
    manual = "".join((ROOT / "docs" / page).read_text() for page in ("python.md", "plugins.md"))
    assert [name for name in callgauge.__all__ if f"`{name}" not in manual] == []


def test_a_suite_is_started_and_checked():
    callgauge.init("suite.yaml")
    checked = callgauge.check("suite.yaml")
    assert checked.tasks > 0 and checked.problems == []


def test_one_file_of_traces_is_imported():
    log = next((ROOT / "examples/traces").glob("*.jsonl"))
    assert callgauge.import_traces(log).tasks == callgauge.check("traces.yaml").tasks > 0
