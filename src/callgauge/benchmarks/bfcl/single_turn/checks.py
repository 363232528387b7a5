"""The AST check: matching a reply's calls with a task's answers."""

from collections.abc import Sequence

from callgauge.benchmarks.bfcl.formats import Language
from callgauge.benchmarks.bfcl.single_turn import values
from callgauge.benchmarks.bfcl.single_turn.tasks import OMITTED, Answer
from callgauge.benchmarks.bfcl.single_turn.values import Normalise
from callgauge.calls import Call
from callgauge.calls.pairing import Table, unmatched
from callgauge.calls.strings import official_form, strict_form
from callgauge.core.text import code, count, shorten
from callgauge.core.verdict import Kind, Mistake

Findings = tuple[Mistake | None, Mistake | None]
"""What the official check found, and what the strict one did."""

_OUT_OF_ORDER = Mistake(
    Kind.WRONG_ARGUMENT,
    "the calls are right, but the official checker does not accept them in this order",
)


def check(calls: Sequence[Call], answers: Sequence[Answer], language: Language) -> Findings:
    if len(calls) != len(answers):
        return both(_wrong_count(calls, answers))
    table = _compare_all(calls, answers, language, official_form)
    if mistake := unmatched(table):
        return both(mistake)
    strict = unmatched(_compare_all(calls, answers, language, strict_form))
    return None if _greedy_succeeds(table) else _OUT_OF_ORDER, strict


def both(mistake: Mistake) -> Findings:
    return mistake, mistake


def describe(answer: Answer) -> str:
    """An answer written as a call, with `|` between alternatives."""
    arguments = (
        f"{name}={values.describe(accepted)}" for name, accepted in answer.accepted.items()
    )
    return f"{answer.name}({', '.join(arguments)})"


def _wrong_count(calls: Sequence[Call], answers: Sequence[Answer]) -> Mistake:
    kind = Kind.NO_CALL if len(calls) < len(answers) else Kind.NEEDLESS_CALL
    names = shorten(", ".join(code(call.name) for call in calls[:10]))
    return Mistake(kind, f"expected {count(len(answers), 'call')}, got {len(calls)}: {names}")


def _compare_all(
    calls: Sequence[Call], answers: Sequence[Answer], language: Language, normalise: Normalise
) -> Table:
    return [[_compare(call, answer, language, normalise) for call in calls] for answer in answers]


def _compare(
    call: Call, answer: Answer, language: Language, normalise: Normalise
) -> Mistake | None:
    if call.name != answer.name:
        return Mistake(Kind.WRONG_TOOL, f"expected {code(answer.name)}, got {code(call.name)}")
    if missing := _missing(call, answer):
        return missing
    schemas = answer.parameters["properties"]
    for name, value in call.arguments.items():
        if name not in schemas or name not in answer.accepted:
            subject = "an argument without a name" if name is None else code(name)
            return Mistake(Kind.EXTRA_ARGUMENT, f"{subject}: not expected by {code(answer.name)}")
        if wrong := values.check(value, answer.accepted[name], schemas[name], language, normalise):
            return Mistake(Kind.WRONG_ARGUMENT, f"{code(name)}: {wrong}")
    return None


def _missing(call: Call, answer: Answer) -> Mistake | None:
    """The schema's required parameters must be there, even where the answer can do without."""
    needed = (name for name, accepted in answer.accepted.items() if OMITTED not in accepted)
    for name in (*answer.parameters["required"], *needed):
        if name not in call.arguments:
            wanted = values.alternatives(answer.accepted.get(name, []))
            return Mistake(Kind.MISSING_ARGUMENT, f"{code(name)}: expected {wanted}, got nothing")
    return None


def _greedy_succeeds(table: Table) -> bool:
    """Officially, each answer in turn takes the first free call that fits, and keeps it."""
    free = list(range(len(table)))
    for row in table:
        if (taken := next((call for call in free if row[call] is None), None)) is None:
            return False
        free.remove(taken)
    return True
