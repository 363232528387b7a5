"""Writing one request, and writing it another way when the server refuses it.

A refusal costs nothing and is no answer, so trying a change gives the model no second chance.
Only callgauge's own choices change: the user's settings never do. A reply has a note of each
change that its request had.
"""

import re
from collections.abc import Callable, Iterator

from msgspec import Struct
from msgspec.structs import replace

from callgauge.core.chat import Request
from callgauge.core.jsontext import Json
from callgauge.core.run import ModelSpec
from callgauge.models.meanings import Error
from callgauge.models.outcomes import Problem
from callgauge.models.wire import Aliases, Api, anthropic, chat, history
from callgauge.models.wire.api import description

LEAST_LIMIT = 64
"""An output limit is not halved below this. A prompt that leaves less room does not fit."""

_SYNONYMS = {
    **dict.fromkeys(("maxcompletiontokens", "maxoutputtokens"), "maxtokens"),
    "stopsequences": "stop",
    "randomseed": "seed",
    **dict.fromkeys(("cachecontrol", "promptcachekey"), "cache"),
}
_ABOUT_HISTORY = re.compile(
    r"role|message|content|\bturns?\b|conversation|history|alternat|system|user|assistant|empty"
    r"|template|jinja|invalid argument",
    re.IGNORECASE,
)
_ABOUT_FIELDS = re.compile(
    r"extra|additional|unknown (field|name|param)|unrecogni[sz]ed|\bresponse\b", re.IGNORECASE
)
_FIELDS = ("include", "store", "stream_options")
"""What a wire format adds of its own accord, and can do without."""
_REWRITES: dict[str, Callable[[Json], Json]] = {
    "unbound_thinking": anthropic.with_unbound_thinking,
    "blank_reasoning": chat.with_blank_reasoning,
}


class Draft(Struct):
    body: Json
    aliases: Aliases
    notes: list[str]
    is_streamed: bool
    has_tried_streaming: bool


class Adapter:
    """For one request. `learnt` holds the changes that this server is known to need."""

    def __init__(self, request: Request, spec: ModelSpec, api: Api, learnt: set[str]) -> None:
        self._request, self._spec, self._api, self._learnt = request, spec, api, learnt
        self._defaults = api.defaults(request.sampling, spec.sampling)
        self.changes = set(learnt)
        self._trial: tuple[str, str] | None = None
        """The latest change that may hold for other requests too, and the complaint before it."""
        self._needed: list[str] = []

    def write(self, *more: str) -> Draft:
        changes = self.changes.union(more) if more else self.changes
        notes: list[str] = []
        request = self._request
        asked = Request(
            history.all_answered(request.messages),
            request.tools,
            {**self._sampling(changes, notes), **self._spec.sampling},
            conversation="" if "dropped_cache" in changes else request.conversation,
        )
        asked = _reshaped(asked, changes, notes) if changes else asked
        aliases = Aliases(asked.tools, self._api.parameter_names)
        body = self._api.write(aliases.apply(asked))
        is_streamed = "stream" in changes and "dropped_stream" not in changes
        body = self._api.streamed(body) if is_streamed else body
        body = _rewritten(body, changes, notes) if changes else body
        return Draft(
            _merged(body, self._spec.extra_body), aliases, notes, is_streamed, "stream" in changes
        )

    def adapt(self, problem: Problem, row: Error, may_stop_streaming: bool) -> bool:
        """Take the next change that may answer the complaint. False if there is none."""
        self.conclude(problem.message)
        now = self.write()
        is_about_size = row.means != "rejected"
        for change in self._candidates(problem, row, may_stop_streaming):
            then = self.write(change)
            if (then.body, then.is_streamed) != (now.body, now.is_streamed):
                self.changes.add(change)
                # Shorter requests keep the output limit, so that no score depends on the order.
                self._trial = None if is_about_size else (change, problem.message)
                return True
        return False

    def conclude(self, complaint: str | None = None) -> None:
        """A change was needed if the complaint went away, and is learnt once a reply has come."""
        if self._trial and self._trial[1] != complaint:
            self._needed.append(self._trial[0])
        if complaint is None:
            self._learnt.update(self._needed)

    def _candidates(self, problem: Problem, row: Error, may_stop_streaming: bool) -> Iterator[str]:
        if row.means != "rejected":
            # Halving takes several requests, so it needs a sign that the limit is in the way.
            limit = str(self._sampling(self.changes, []).get("max_tokens"))
            is_named = "maxtokens" in _words(problem) or limit in problem.message
            if is_named or not self._api.needs_limit:
                yield self._dropping("max_tokens")
            return
        yield row.change
        if row.change == "stream" and may_stop_streaming:
            yield "dropped_stream"
        if problem.status in (400, 422):
            # Anthropic refuses `temperature` and `top_p` together, and the latter is mostly 1.
            ours = sorted([*self._defaults, *_FIELDS, "cache"], key=lambda name: name != "top_p")
            words = _words(problem)
            yield from (self._dropping(name) for name in ours if name.replace("_", "") in words)
        # Templates word their refusals freely. But any other 400 must not change the prompt.
        if _ABOUT_HISTORY.search(problem.message):
            yield from history.GUESSES
        if _ABOUT_FIELDS.search(problem.message):
            yield "tools_without_extras"

    def _dropping(self, name: str) -> str:
        if name == "max_tokens" and self._api.needs_limit:
            return f"halved_{_halvings(self.changes) + 1}"
        return f"dropped_{name}"

    def _sampling(self, changes: set[str], notes: list[str]) -> Json:
        """The defaults that are left."""
        kept = dict(self._defaults)
        for name in sorted(kept.keys() - self._spec.sampling.keys()) if changes else ():
            if name in self._spec.extra_body:
                continue
            if f"dropped_{name}" in changes:
                del kept[name]
                notes.append(f"dropped_{name}")
            elif name == "max_tokens" and (halvings := _halvings(changes)):
                kept[name] = max(kept[name] >> halvings, min(kept[name], LEAST_LIMIT))
                notes.append("lowered_max_tokens")
        return kept


def _halvings(changes: set[str]) -> int:
    return sum(change.startswith("halved_") for change in changes)


def _words(problem: Problem) -> set[str]:
    """Those of a complaint, with the APIs' names for a setting reduced to one."""
    words = re.findall(r"\w+", f"{problem.detail.get('param')} {problem.message}".lower())
    return {_SYNONYMS.get(plain := word.replace("_", ""), plain) for word in words}


def _reshaped(request: Request, changes: set[str], notes: list[str]) -> Request:
    for name, stand_in in history.STAND_INS.items():
        if name in changes and (messages := stand_in(request.messages)) != request.messages:
            request = replace(request, messages=messages)
            notes.append("history_stand_in")
    if "tools_without_extras" in changes and any(tool.extra for tool in request.tools):
        tools = (replace(t, description=description(t), extra={}) for t in request.tools)
        request = replace(request, tools=tuple(tools))
        notes.append("tools_without_extras")
    return request


def _rewritten(body: Json, changes: set[str], notes: list[str]) -> Json:
    for name in _FIELDS:
        if f"dropped_{name}" in changes:
            body.pop(name, None)
    for name, rewrite in _REWRITES.items():
        if name in changes and (rewritten := rewrite(body)) != body:
            body = rewritten
            notes.append(name)
    return body


def _merged(body: Json, extra: Json) -> Json:
    """Objects are merged, since some APIs keep their settings inside one."""
    for name, value in extra.items():
        is_nested = type(value) is dict and type(body.get(name)) is dict
        body[name] = _merged(dict(body[name]), value) if is_nested else value
    return body
