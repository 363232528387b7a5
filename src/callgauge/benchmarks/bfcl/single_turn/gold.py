"""The gold policy: the best reply that can be built from a task's answers."""

from collections.abc import Iterator
from typing import Any

from callgauge.benchmarks.bfcl.formats import Format, Language
from callgauge.benchmarks.bfcl.requests import Asking
from callgauge.benchmarks.bfcl.single_turn import literals, values
from callgauge.benchmarks.bfcl.single_turn.tasks import OMITTED, Answer, Category, Problem
from callgauge.calls import Call, json_list, native, python
from callgauge.calls.strings import strict_form
from callgauge.core.chat import Message
from callgauge.core.jsontext import Json


def reply(category: Category, problem: Problem, asking: Asking) -> Message:
    if category.expects == "no call":
        return Message("assistant", "None of the functions fits this request.")
    calls = [
        Call(asking.call_name(answer.name), _arguments(answer, category.language))
        for answer in problem.answers
    ] or [Call(asking.call_name(problem.functions[0]["name"]), {})]
    if asking.mode == "fc":
        return Message("assistant", tool_calls=tuple(map(native.write, calls)))
    if category.language == "Python":
        return Message("assistant", _write(calls, problem.form))

    from callgauge.calls import trees  # tree-sitter is slow to load.

    return Message("assistant", f"[{trees.write(calls[0])}]")


def _write(calls: list[Call], form: Format) -> str:
    if form.syntax == "python":
        text = python.write(calls)
    elif form.syntax == "json":
        text = json_list.write(calls)
    else:
        from callgauge.calls import xml_tree

        text = xml_tree.write(calls, verbose=form.syntax == "verbose_xml")
    return f"<TOOLCALL>{text}</TOOLCALL>" if form.tagged else text


def _arguments(answer: Answer, language: Language) -> Json:
    """For each parameter, the first value that the checker takes. Without one, it is left out."""
    arguments = {}
    for name, accepted in answer.accepted.items():
        schema = answer.parameters["properties"].get(name)
        is_required = name in answer.parameters["required"]
        for value in _candidates(accepted, is_required) if schema else ():
            given = value if language == "Python" else literals.write(value, schema, language)
            if not values.check(given, accepted, schema, language, strict_form):
                arguments[name] = given
                break
    return arguments


def _candidates(accepted: list[Any], is_required: bool) -> Iterator[Any]:
    for value in accepted:
        if value != OMITTED:
            yield [_chosen(item) for item in value] if type(value) is list else _chosen(value)
            yield value
    if is_required and OMITTED in accepted:
        yield from ("", [])


def _chosen(value: Any) -> Any:
    """An accepted dict lists the accepted values of each key. Take the first of each."""
    if type(value) is not dict:
        return value
    choices = {key: [one for one in accepted if one != OMITTED] for key, accepted in value.items()}
    return {key: accepted[0] for key, accepted in choices.items() if accepted}
