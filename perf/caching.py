"""What prompt caching saves on `bfcl/multi_turn`, at a stand-in that bills as Anthropic does.

The stand-in plays the gold policy. Its rules are those of Anthropic's page on prompt caching.
"""

import hashlib
import json
import os
import tempfile
import threading
import time
from collections.abc import Iterator
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

import rig

import callgauge

SUITES = [f"bfcl/multi_turn_{kind}" for kind in ("base", "miss_func", "miss_param", "long_context")]
READ, WRITE = 0.1, 1.25
"""The prices of cached input, as shares of the ordinary one."""
LOOKBACK, MOST_MARKS, LEAST_TOKENS, SECONDS_KEPT = 20, 4, 1024, 300

Json = dict[str, Any]


class Cache:
    def __init__(self) -> None:
        self._used: dict[bytes, float] = {}

    def bill(self, body: Json) -> Json:
        prefixes, marks = self._prefixes(body)
        assert len(marks) <= MOST_MARKS
        now = time.monotonic()
        seen = (prefixes[n] for mark in marks for n in range(max(mark - LOOKBACK + 1, 0), mark + 1))
        hits = [one for one in seen if self._used.get(one[1], -1e9) > now - SECONDS_KEPT]
        kept = [prefixes[mark] for mark in marks if prefixes[mark][0] >= LEAST_TOKENS]
        self._used |= {digest: now for _, digest in hits + kept}
        read, cached = (max(some, default=(0,))[0] for some in (hits, hits + kept))
        return {
            "cache_read_input_tokens": read,
            "cache_creation_input_tokens": cached - read,
            "input_tokens": prefixes[-1][0] - cached,
            "output_tokens": 0,
        }

    def _prefixes(self, body: Json) -> tuple[list[tuple[int, bytes]], list[int]]:
        """The tokens and the digest up to each block, and which blocks are marked."""
        blocks = [*body.get("tools", ()), *body.get("system", ())]
        blocks += [block for message in body["messages"] for block in message["content"]]
        prefixes, marks, digest, size = [], [], hashlib.sha256(), 0
        for number, block in enumerate(blocks):
            marks += [number] * bool(block.pop("cache_control", None))
            digest.update(text := json.dumps(block).encode())
            size += len(text)
            prefixes.append((size // 4, digest.digest()))
        return prefixes, marks + [len(blocks) - 1] * ("cache_control" in body)


def gold_replies(suite: str) -> Iterator[tuple[str, list[Json]]]:
    """Each reply's blocks, by all that the user and the tools have said before it."""
    for episode in callgauge.run(suite, "baseline/gold").episodes():
        heard = ""
        for message in episode.transcript.messages:
            if message.role != "assistant":
                heard += message.content
                continue
            calls = [
                {"type": "tool_use", "id": c.id, "name": c.name, "input": json.loads(c.arguments)}
                for c in message.tool_calls
            ]
            yield heard, calls or [{"type": "text", "text": "Done."}]


class StandIn(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    lock = threading.Lock()
    cache: Cache
    replies: dict[str, list[Json]]

    def do_POST(self) -> None:
        body = json.loads(self.rfile.read(int(self.headers["content-length"])))
        blocks = (b for one in body["messages"] if one["role"] == "user" for b in one["content"])
        heard = "".join(block.get("text") or block["content"] for block in blocks)
        with self.lock:
            usage = self.cache.bill(body)
        content = self.replies.get(heard, [{"type": "text", "text": "Done."}])
        reply = json.dumps({"content": content, "stop_reason": "end_turn", "usage": usage})
        self.send_response(200)
        self.send_header("content-length", str(len(reply)))
        self.end_headers()
        self.wfile.write(reply.encode())

    def log_message(self, *arguments: object) -> None:
        pass


def main() -> None:
    tokens = paid = passed = 0.0
    with ThreadingHTTPServer(("127.0.0.1", 0), StandIn) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}"
        for suite in SUITES:
            StandIn.replies, StandIn.cache = dict(gold_replies(suite)), Cache()
            summary = callgauge.run(suite, "anthropic/m", base_url=url, concurrency=4).summary
            used = summary.usage["agent"]
            total, read, written = used.input or 0, used.cached or 0, used.cache_written or 0
            tokens += total
            paid += total - read - written + READ * read + WRITE * written
            passed += (summary.scores[suite].score or 0) / len(SUITES)
            print(f"{suite}: {total:,} tokens, {read:,} read and {written:,} written")
        server.shutdown()
    rig.report(
        (f"the stand-in passes {passed:.1%} of the tasks; at least 95%", passed >= 0.95),
        (f"the input costs {paid / tokens:.1%} of its price; at most a third", paid <= tokens / 3),
    )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as os.environ["CALLGAUGE_RUNS"]:
        main()
