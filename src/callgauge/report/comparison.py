"""A comparison of two runs, for people and for CI."""

from collections.abc import Callable, Iterator
from xml.etree import ElementTree

from callgauge.analysis.comparison import Comparison, Difference, Flip, Shift
from callgauge.core.text import count, shorten
from callgauge.report.document import Line, Section, Table, points, seconds
from callgauge.report.terminal import dollars, percent, safe

_SHOWN_FLIPS = 10
_STYLES = {"better": "bold green", "worse": "bold red", "undecided": "bold"}


def sections(result: Comparison, is_gate: bool) -> Iterator[Section]:
    yield [Line(f"Warning: {warning}", "bold red") for warning in result.unsound]
    yield list(_headline(result))
    yield _parts("Suite", result.suites if len(result.suites) > 1 else {})
    yield _parts("Tag", result.tags)
    yield _flips("Lost", [flip for flip in result.flips if flip.candidate < flip.baseline])
    yield _flips("Gained", [flip for flip in result.flips if flip.candidate > flip.baseline])
    yield [
        *_shift("Cost of 1,000 episodes", result.cost, lambda cost: dollars(1000 * cost)),
        *_shift("Time an episode", result.seconds, seconds),
    ]
    others = result.warnings[len(result.unsound) :]
    yield [Line(f"Warning: {warning}", "yellow") for warning in others]
    if is_gate:
        yield [Line(gate_sentence(result), "bold green" if result.gate == "passed" else "bold red")]


def gate_sentence(result: Comparison) -> str:
    if result.gate == "incomplete":
        return "Gate not decided: a run is incomplete."
    if result.gate == "unpaired":
        return "Gate not decided: over a tenth of a suite's tasks changed. Run both on the same."
    is_passed = result.gate == "passed"
    if result.tolerance is None:
        return f"Gate {result.gate}: the candidate is {'not shown to be ' * is_passed}worse."
    drop = f"a drop of more than {100 * result.tolerance:g} points"
    return f"Gate {result.gate}: {drop} is {'' if is_passed else 'not '}ruled out."


def _headline(result: Comparison) -> Iterator[Line]:
    relation = f"{result.verdict} than"
    relation = "not shown to differ from" if result.verdict == "undecided" else relation
    yield Line(f"{result.candidate} is {relation} {result.baseline}.", _STYLES[result.verdict])
    tasks = ("a sample of " if result.sample else "") + count(result.tasks, "shared task")
    yield Line(f"{_describe(result)}, on {tasks}.")
    if result.sequential:
        yield Line("A run stopped early, so the interval is the wider one that allows for that.")
    elif result.detectable is None:
        yield Line("So few tasks can show no difference at all.")
    else:
        least = f"{100 * result.detectable:.1f} points"
        yield Line(f"The smallest difference that this sample would show 4 times in 5 is {least}.")


def _describe(change: Difference) -> str:
    scores = f"{percent(change.baseline_score)} to {percent(change.candidate_score)}"
    return f"From {scores}: {points(change.difference)} points (95% interval {_interval(change)})"


def _interval(change: Difference) -> str:
    return f"{points(change.low)} to {points(change.high)}"


def _parts(heading: str, changes: dict[str, Difference]) -> Section:
    rows = [
        (
            *(name, f"{one.tasks:,}", percent(one.baseline_score), percent(one.candidate_score)),
            *(points(one.difference), _interval(one), one.verdict),
        )
        for name, one in changes.items()
    ]
    headings = (heading, ">Tasks", ">Baseline", ">Candidate", ">Change", ">Interval", "Verdict")
    widened = Line(f"These {len(rows)} intervals are widened so that all hold together.", "dim")
    return [Table(headings, rows), *([widened] if rows[1:] else [])] if rows else []


def _flips(heading: str, flips: list[Flip]) -> Section:
    rows = [(f.task, f.kind.replace("_", " "), shorten(f.reason)) for f in flips[:_SHOWN_FLIPS]]
    whose = "Candidate's" if heading == "Lost" else "Baseline's"
    listed = Table((f"{heading}: {len(flips):,}", f"{whose} failure", "Reason"), rows)
    more = Line(
        f"And {len(flips) - len(rows):,} more; --json and `callgauge view` have all.", "dim"
    )
    return [] if not flips else [listed, more] if len(flips) > len(rows) else [listed]


def _shift(what: str, shift: Shift, show: Callable[[float], str]) -> Iterator[Line]:
    old, new = shift.baseline, shift.candidate
    if old is not None or new is not None:
        was, now = ("unknown" if value is None else show(value) for value in (old, new))
        ratio = f" ({new / old - 1:+.0%})" if old and new is not None else ""
        yield Line(f"{what}: from {was} to {now}{ratio}.")


def as_junit(result: Comparison) -> str:
    """The gate is the one case that can fail, so that the report agrees with the exit code."""
    cases: dict[str, tuple[Difference, list[str]]] = {"gate": (result, result.warnings)}
    cases |= {
        name: (change, [f"Lost {f.task}: {f.reason}" for f in _losses(result, name)])
        for name, change in result.suites.items()
    }
    root = ElementTree.Element("testsuites")
    suite = ElementTree.SubElement(
        root,
        "testsuite",
        name=_xml(f"callgauge: {result.candidate} against {result.baseline}"),
        tests=str(len(cases)),
        failures=str(int(result.gate == "failed")),
        errors=str(int(result.gate not in ("passed", "failed"))),
    )
    for name, (change, details) in cases.items():
        case = ElementTree.SubElement(suite, "testcase", classname="callgauge", name=_xml(name))
        text = _xml("\n".join([f"{_describe(change)}: {change.verdict}.", *details]))
        if change is result and result.gate != "passed":
            tag = "failure" if result.gate == "failed" else "error"
            ElementTree.SubElement(case, tag, message=gate_sentence(result)).text = text
        ElementTree.SubElement(case, "system-out").text = text
    ElementTree.indent(root)
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{ElementTree.tostring(root).decode()}\n'


def _losses(result: Comparison, suite: str) -> Iterator[Flip]:
    return (flip for flip in result.flips if flip.suite == suite and flip.candidate < flip.baseline)


def _xml(text: str) -> str:
    """XML has no way to hold control characters, nor these two."""
    return safe(text).replace("\ufffe", "\\ufffe").replace("\uffff", "\\uffff")
