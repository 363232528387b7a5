"""A model behind an HTTP API. Each `complete` is one attempt: pacing and retries wrap it."""

import time
from typing import Any

import msgspec
from msgspec.structs import replace

from callgauge.core import jsontext
from callgauge.core.chat import Failure, Message, Reply, Request, Usage
from callgauge.core.errors import FatalRequestError, RequestError
from callgauge.core.run import ModelSpec, RunLimits
from callgauge.core.text import brief, shorten
from callgauge.models import outcomes
from callgauge.models.access import Key, Redactor, without_key
from callgauge.models.adapter import Adapter, Draft
from callgauge.models.cuts import GatewayCuts, PromptCuts
from callgauge.models.http import Broken, Http, Response
from callgauge.models.meanings import Error
from callgauge.models.outcomes import Problem
from callgauge.models.sharing import Sharing
from callgauge.models.transient import TransientError
from callgauge.models.wire import Api, annotate

_GATEWAY_STATUSES = (408, 502, 504, 524)


class _Refused(Exception):
    """The request was not taken. Written another way, or sent alone, it may be."""

    def __init__(self, message: str, problem: Problem, row: Error) -> None:
        super().__init__(message)
        self.problem, self.row = problem, row


class Endpoint:
    def __init__(
        self, spec: ModelSpec, limits: RunLimits, api: Api, http: Http, key: Key, redactor: Redactor
    ) -> None:
        self._spec, self._api, self._http = spec, api, http
        self._key, self._redactor = key, redactor
        self._must_stream = limits.stream
        self._learnt = {"stream"} if limits.stream else set()
        self._learnt |= set() if limits.prompt_cache else {"dropped_cache"}
        self._sharing = Sharing.of(http.url)
        self._prompt_cuts, self._gateway_cuts = PromptCuts(spec), GatewayCuts()

    async def complete(self, request: Request) -> Reply:
        adapter = Adapter(request, self._spec, self._api, self._learnt)
        is_alone = False
        while True:
            try:
                reply = await self._attempt(request, adapter.write(), is_alone)
            except _Refused as refusal:
                if refusal.row.means == "full_or_overflow" and not is_alone:
                    is_alone = True
                elif not adapter.adapt(refusal.problem, refusal.row, not self._must_stream):
                    return self._give_up(refusal)
            else:
                adapter.conclude()
                return replace(reply, notes=(*reply.notes, "server_full")) if is_alone else reply

    def _give_up(self, refusal: _Refused) -> Reply:
        if refusal.row.means == "rejected":
            raise RequestError(str(refusal)) from None
        is_users_limit = "max_tokens" in self._spec.sampling | self._spec.extra_body
        if refusal.row.means == "limit_too_large" and is_users_limit:
            raise RequestError(f"{refusal} Start a run with a lower --max-tokens.") from None
        return _failed("context_overflow")

    async def _attempt(self, request: Request, draft: Draft, is_alone: bool) -> Reply:
        content = msgspec.json.encode(draft.body)
        response = await self._exchange(content, draft, is_alone)
        reply = draft.aliases.restore(self._read(response))
        self._gateway_cuts.answered(response.seconds)
        notes = draft.notes
        if self._prompt_cuts.is_cut(request, len(content), reply.usage.input):
            notes.append("prompt_cut")
        if response.is_streamed and not self._must_stream:
            self._learnt.add("stream")  # Only a request for a stream can ask for its usage.
            notes.append("streamed")
        usage = replace(
            reply.usage,
            replies=1,
            seconds=response.seconds,
            streamed=int(response.first_token is not None),
            first_token=response.first_token,
            uncounted=int(reply.usage.input is None or reply.usage.output is None),
        )
        reply = replace(reply, usage=usage, notes=(*reply.notes, *notes))
        return annotate(reply, request, self._api.gives_ids)

    async def _exchange(self, content: bytes, draft: Draft, is_alone: bool) -> Response:
        headers = self._api.own_headers(draft.body)
        for name in headers.keys() & self._http.headers.keys():  # Anthropic's betas are a list.
            headers[name] = f"{self._http.headers[name]},{headers[name]}"
        if self._key.renew:
            headers = headers | self._api.headers(await self._key.renew())
        url = self._api.stream_url() if draft.is_streamed else None
        await self._sharing.enter(is_alone)
        started = time.monotonic()
        try:
            response = await self._http.post(content, url, headers, self._api.stream)
        except Broken:
            self._check_for_timer(time.monotonic() - started, draft)
            raise
        finally:
            self._sharing.leave(is_alone)
        if response.status in _GATEWAY_STATUSES:
            self._check_for_timer(response.seconds, draft)
        return response

    def _check_for_timer(self, seconds: float, draft: Draft) -> None:
        """A stream keeps a connection from looking idle."""
        if not self._gateway_cuts.is_timer(seconds):
            return
        if draft.has_tried_streaming:
            raise TransientError(
                f"A gateway cuts requests after {seconds:.0f} s, and --stream does not help. "
                "Raise its time limit, or lower --max-tokens.",
                "cut",
            )
        self._learnt.add("stream")

    def _read(self, response: Response) -> Reply:
        body = self._decode(response.body)
        if problem := outcomes.find_problem(response.status, response.headers, body):
            return self._settle(problem)
        if body is None:
            return _failed("too_large")
        if not isinstance(body, dict):
            raise TransientError(
                f"{self._http.url} answers with something other than a JSON object. "
                "Check the base URL.",
                "no_server",
            )
        reply = self._api.read(body)
        is_empty = not (reply.message.tool_calls or reply.message.content.strip())
        if is_empty and not reply.failure and not outcomes.finish_means(reply.finish):
            why = f"the unknown reason {brief(reply.finish)}" if reply.finish else "no reason"
            raise TransientError(f"The server's reply is empty, and gives {why}.", "unexplained")
        return reply

    def _decode(self, content: bytes | None) -> Any:
        """The JSON value, or else the text. None if it is beyond the limits on size and depth."""
        if content is None:
            return None
        content = without_key(content, self._key.text)
        try:
            value = jsontext.decode(content)
        except RecursionError:
            return None
        except ValueError:
            value = None
        return content[:2000].decode(errors="replace") if value is None else value

    def _settle(self, problem: Problem) -> Reply:
        """Raises, unless the error is the model's own."""
        said = shorten(" ".join(self._redactor.message(problem.message).split()), 300)
        message = f"HTTP {problem.status}: {said.rstrip('.') or 'no message'}."
        match (row := outcomes.classify(problem)).means:
            case "busy" | "unavailable" | "transient" | "unexplained" as cause:
                raise TransientError(message, cause, outcomes.wait_hint(problem))
            case "spent":
                raise FatalRequestError(f"{message} Check the account's credit and limits.")
            case "fatal":
                raise FatalRequestError(f"{message} {self._cure(problem)}")
            case "rejected" | "context_overflow" | "full_or_overflow" | "limit_too_large":
                raise _Refused(message, problem, row)
            case failure:
                wrote = problem.detail.get("failed_generation")
                return _failed(failure, wrote if isinstance(wrote, str) else "", message)

    def _cure(self, problem: Problem) -> str:
        if problem.status in (401, 403) and self._key.renew:
            return "Check that your Google credentials may use Vertex AI in this project."
        if problem.status in (401, 403):
            return f"{'Check' if self._key.text else 'Set'} the key in {self._spec.key_env}."
        if problem.status == 407:
            return "Check the proxy's credentials."
        return (
            f"Check the model's name, and the base URL, which often ends in /v1: "
            f"the request went to {self._http.url}."
        )


def _failed(failure: Failure, wrote: str = "", finish: str = "") -> Reply:
    return Reply(Message("assistant", wrote), Usage(), failure, finish=finish)
