"""The official check of a Normal reply, with all its leniencies."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any

from callgauge.benchmarks.acebench.tasks import Problem, parameters, unnumbered
from callgauge.calls import Call
from callgauge.calls.strings import official_form
from callgauge.core.jsontext import Json, dig
from callgauge.core.text import brief, code, count, shorten
from callgauge.core.verdict import Kind, Mistake

TYPES: dict[str, type] = {
    "string": str,
    "integer": int,
    "number": int,
    "boolean": bool,
    "array": list,
    "object": dict,
}


def check(calls: Sequence[Call], problem: Problem) -> Mistake | None:
    return unless_one_passes(_check_answer(calls, one, problem) for one in problem.answers())


def unless_one_passes(findings: Iterable[Mistake | None]) -> Mistake | None:
    """The first mistake, if every attempt made one."""
    mistakes = list(findings)
    return mistakes[0] if all(mistakes) else None


def check_names(calls: Sequence[Call], names: Sequence[str]) -> Mistake | None:
    called = [call.name for call in calls]
    if len(called) != len(names):
        kind = Kind.NO_CALL if len(called) < len(names) else Kind.NEEDLESS_CALL
        got = f"{len(called)}: {_listed(called)}" if called else "none"
        return Mistake(kind, f"expected {count(len(names), 'call')}, got {got}")
    if missed := Counter(names) - Counter(called):
        instead = Counter(called) - Counter(names)
        return Mistake(Kind.WRONG_TOOL, f"expected {_listed(missed)}, got {_listed(instead)}")
    return None


def missing(name: str, gold: Json) -> Mistake:
    wanted = brief(gold[name]) if name in gold else "a value"
    return Mistake(Kind.MISSING_ARGUMENT, f"{code(name)}: expected {wanted}, got nothing")


def extra(name: str | None, call: Call) -> Mistake:
    subject = "an argument without a name" if name is None else code(name)
    return Mistake(Kind.EXTRA_ARGUMENT, f"{subject}: not expected by {code(call.name)}")


def wrong(path: str, value: Any, gold: Any) -> Mistake:
    return Mistake(Kind.WRONG_ARGUMENT, f"{code(path)}: expected {brief(gold)}, got {brief(value)}")


def as_boolean(value: Any) -> Any:
    """A bare `true` is read as a name, and so as a string."""
    return value == "true" if value in ("true", "false") else value


def _listed(names: Iterable[str]) -> str:
    return shorten(", ".join(map(code, list(names)[:10])))


def _check_answer(calls: Sequence[Call], answer: Json, problem: Problem) -> Mistake | None:
    if mistake := check_names(calls, [unnumbered(key) for key in answer]):
        return mistake
    for key, gold in answer.items():
        name = unnumbered(key)
        function = next((one for one in problem.function if one["name"] in key), {})
        if function.get("name") != name:
            return Mistake(Kind.WRONG_TOOL, f"the checker finds no function named {code(name)}")
        # A call is not used up: it may serve several of the answer's.
        findings = (_check_call(c, gold, parameters(function)) for c in calls if c.name == name)
        if mistake := unless_one_passes(findings):
            return mistake
    return None


def _check_call(call: Call, gold: Json, schema: Json) -> Mistake | None:
    for name in schema.get("required", ()):
        if name not in call.arguments:
            return missing(name, gold)
    if not call.arguments:
        return Mistake(Kind.MISSING_ARGUMENT, f"{code(call.name)}: expected arguments, got none")
    for name, value in call.arguments.items():
        if name not in schema["properties"] or name not in gold:
            return extra(name, call)
        if not _accepts(value, gold[name], schema["properties"][name]):
            return wrong(name, value, gold[name])
    return None


def _accepts(value: Any, gold: Any, schema: Json) -> bool:
    declared, given = TYPES[schema["type"]], as_boolean(value)
    if type(given) is not declared:
        return bool(gold != "" and (type(given) is type(gold) or given == gold))
    if declared in (list, dict) and not gold:
        return False
    if type(gold) is not declared and gold != "":
        return True
    if declared is str:
        return official_form(gold) in official_form(value)
    if declared is dict:
        return _accepts_dict(value, gold)
    if declared is list:
        return _accepts_list(value, gold, TYPES.get(dig(schema, "items", "type"), dict))
    return True  # Numbers and booleans are never compared.


def _accepts_list(value: list[Any], gold: list[Any], element: type) -> bool:
    is_nested = all(type(item) is list for item in gold)
    if is_nested and any(type(as_boolean(item)) not in (list, element) for item in value):
        return False
    if element is dict:
        return len(value) == len(gold) and all(map(_accepts_dict, value, gold))
    return list(map(_in_form, value)) == list(map(_in_form, gold))


def _accepts_dict(value: Any, gold: Any) -> bool:
    if type(value) is not dict or type(gold) is not dict or value.keys() != gold.keys():
        return False
    return all(
        _accepts_dict(value[key], wanted)
        if type(wanted) is dict
        else str(_in_form(wanted)) in str(_in_form(as_boolean(value[key])))
        for key, wanted in gold.items()
    )


def _in_form(value: Any) -> Any:
    return official_form(value) if type(value) is str else value
