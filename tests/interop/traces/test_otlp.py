import base64
import json
from pathlib import Path

import pytest
from google.protobuf import json_format
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest

import callgauge
from tests.interop.traces.support import (
    calls,
    chat,
    expected,
    imported,
    imported_files,
    result,
    says,
    turn,
    user,
)
from tests.support import cli
from tests.support.runs import HOSTILE, episode, store
from tests.support.server import completion, error


def parsed(line):
    """Strictly, by the official types. OTLP's JSON differs from protobuf's in its hex ids."""
    request = json.loads(line)
    for span in request["resourceSpans"][0]["scopeSpans"][0]["spans"]:
        for key in span.keys() & {"traceId", "spanId", "parentSpanId"}:
            span[key] = base64.b64encode(bytes.fromhex(span[key])).decode()
    message = json_format.ParseDict(request, ExportTraceServiceRequest())
    assert json_format.MessageToDict(message, use_integers_for_enums=True) == request
    return list(message.resource_spans[0].scope_spans[0].spans)


def attributes(span):
    return {one.key: getattr(one.value, one.value.WhichOneof("value")) for one in span.attributes}


def exported(run):
    callgauge.export(run, "out.jsonl", format="otlp")
    return [parsed(line) for line in Path("out.jsonl").read_text().splitlines()]


def test_an_episode_is_a_tree_of_spans_with_its_score(server):
    server.script(completion(calls=[("write", "{}")]), completion("Done."))
    run = callgauge.run("toy/workshop", "openai/m", base_url=server.url)
    ((root, *children),) = exported(run)
    kinds = [attributes(span)["openinference.span.kind"] for span in (root, *children)]
    assert kinds == ["AGENT", "LLM", "TOOL", "LLM"]
    assert {(len(one.trace_id), one.parent_span_id) for one in children} == {(16, root.span_id)}
    assert len({one.span_id for one in children}) == 3 and len(root.span_id) == 8
    times = [t for one in children for t in (one.start_time_unix_nano, one.end_time_unix_nano)]
    times = [root.start_time_unix_nano, *times, root.end_time_unix_nano]
    assert times == sorted(times)
    found = {key.removeprefix("evaluations."): value for key, value in attributes(root).items()}
    assert (found["0.evaluation.score"], found["0.evaluation.label"]) == (0, "wrong_answer")
    assert (found["1.evaluation.name"], found["1.evaluation.score"]) == ("marks", 1)
    assert attributes(children[1])["output.value"] == "x"
    assert attributes(children[2])["llm.token_count.total"] == 12
    assert cli("export", run.name, "--format", "otlp").stdout == Path("out.jsonl").read_text()


def test_an_error_has_no_score_and_hostile_text_stays_text():
    store("odd", [episode("toy/many", 0, None, text=HOSTILE, tags=("a",))])
    ((root, _),) = exported("odd")
    assert root.status.code == root.status.STATUS_CODE_ERROR and HOSTILE in root.status.message
    assert not any(key.startswith("evaluations") for key in attributes(root))


def test_importing_an_export_gives_the_same_calls():
    both = [user("A and B?"), calls({"city": "A"}, {"city": "B"}), result("a"), result("b", 1)]
    imported(
        chat(says("Hello!"), *turn("Zürich"), *both, says("So."), system="Help."),
        chat(*turn("Rome")),
    )
    before, run = expected(), callgauge.run("suite.yaml", "baseline/gold")
    traces = exported(run)
    assert sorted(map(len, traces)) == [4, 8]  # The greeting is the task's, and no reply.
    imported_files("out.jsonl")
    assert sorted(expected()) == sorted(before)


def test_a_failed_request_is_a_failed_turn_when_imported(server):
    imported(chat(*turn("Oslo"), *turn("Rome")))
    oslo, rome = (completion(calls=[("weather", f'{{"city": "{c}"}}')]) for c in ("Oslo", "Rome"))
    server.script(oslo, completion("So."), rome, error(400))
    exported(callgauge.run("suite.yaml", "openai/m", base_url=server.url))
    account = imported_files("out.jsonl")
    assert (account.turns, account.dropped.failed_turns) == (1, 1)


@pytest.mark.slow
def test_a_public_suites_run_becomes_a_suite(bfcl):
    run = callgauge.run("bfcl/multi_turn_base", "baseline/gold", limit=2)
    exported(run)
    imported_files("out.jsonl")
    found = [c[:2] for task in expected() for _, steps in task for step in steps for c in step]
    made = [c for one in run.episodes() for m in one.transcript.messages for c in m.tool_calls]
    recorded = [(call.name, json.loads(call.arguments)) for call in made]
    assert found and sorted(found, key=str) == sorted(recorded, key=str)
