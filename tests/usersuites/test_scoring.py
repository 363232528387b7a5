import json
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import callgauge
from callgauge.calls import Call, Unreadable, tagged
from callgauge.usersuites.patterns import is_found, text_matching
from tests.support.judges import asked, by_model, poll
from tests.support.server import completion
from tests.usersuites.support import TOOLS, play, suite, task

GET_1, GET_2, PUT = ("get", {"id": 1}), ("get", {"id": 2}), ("put", {})
WRONG, MISSING, EXTRA = "wrong_argument", "missing_argument", "extra_argument"


@pytest.mark.parametrize(
    ("expected", "arguments", "kind"),
    [
        ("{text: Oslo}", {"text": "Oslo"}, None),
        ("{text: Oslo}", {"text": "oslo"}, WRONG),
        ("{text: Oslo}", {}, MISSING),
        ("{text: Mu\u0308nchen}", {"text": "München"}, None),
        ("{number: 17}", {"number": 17.0}, None),
        ("{number: 17}", {"number": "17"}, WRONG),
        ("{number: 1}", {"number": True}, WRONG),
        ("{flag: false}", {"flag": 0}, WRONG),
        ("{}", {"text": "x"}, EXTRA),
        ("{}", {"text": None, "unit": "cm"}, None),
        ("{}", {"invented": None}, EXTRA),
        ("{}", {"unit": "mm"}, EXTRA),
        ("{unit: cm}", {}, None),
        ("{unit: cm}", {"unit": None}, None),
        ("{unit: mm}", {}, MISSING),
        ("{text: null}", {}, None),
        ("{text: {$one_of: [a, b]}}", {"text": "b"}, None),
        ("{text: {$one_of: [a, b]}}", {"text": "c"}, WRONG),
        ("{text: {$optional: a}}", {}, None),
        ("{text: {$optional: a}}", {"text": None}, None),
        ("{text: {$optional: a}}", {"text": "b"}, WRONG),
        ("{text: {$any: true}}", {"text": "b"}, None),
        ("{text: {$any: true}}", {}, MISSING),
        ("{text: {$any: true}}", {"text": None}, MISSING),
        ("{$any: true}", {"text": "b", "flag": True}, None),
        ("{$one_of: [{text: a}, {flag: true}]}", {"flag": True, "unit": "cm"}, None),
        ("{$one_of: [{text: a}, {flag: true}]}", {"flag": True, "text": "a"}, WRONG),
        ("{$contains: {text: a}}", {"text": "a", "flag": True}, None),
        ("{$contains: {text: a}}", {"flag": True}, MISSING),
        ("{text: {$pattern: 'b+$'}}", {"text": "abb"}, None),
        ("{text: {$pattern: '^b+$'}}", {"text": "abb"}, WRONG),
        ("{text: {$pattern: '1'}}", {"text": 1}, WRONG),
        ("{number: {$near: 1, $within: 0.1}}", {"number": 1.1}, None),
        ("{number: {$near: 1, $within: 0.1}}", {"number": 0.89}, WRONG),
        ("{number: {$near: 1, $within: 0.1}}", {"number": True}, WRONG),
        ("{number: {$near: 1, $within: 0.1}}", {"number": float("nan")}, WRONG),
        ("{number: {$near: 1, $within: 0.1}}", {"number": 10**400}, WRONG),
        ("{text: {$contains: new york}}", {"text": "New  York, NY"}, None),
        ("{text: {$contains: new york}}", {"text": "York"}, WRONG),
        *(("{text: {$contains: 12}}", {"text": t}, None) for t in ("$12.", "12.00", "1, 12, 3")),
        *(
            ("{text: {$contains: 12}}", {"text": t}, WRONG)
            for t in ("312", "12.05", "0.12", "12,000", "-12", "at \N{MINUS SIGN}12")
        ),
        *(("{text: {$contains: 12}}", {"text": t}, None) for t in ("10-12", "ORD-12", "- 12")),
        *(("{text: {$contains: 12.5}}", {"text": t}, None) for t in ("$12.50", "12.5.")),
        *(("{text: {$contains: 12.5}}", {"text": t}, WRONG) for t in ("12.55", "12.501")),
        *(("{text: {$contains: 1200}}", {"text": t}, None) for t in ("$1,200", "1,200.00,")),
        *(("{text: {$contains: 1200}}", {"text": t}, WRONG) for t in ("1,200,000", "5,1,200")),
        ("{text: {$contains: 10.0.0.1}}", {"text": "ping 10.0.0.100"}, WRONG),
        ("{text: {$contains: Python 3.1}}", {"text": "Python 3.10"}, WRONG),
        ("{text: {$contains: 20%}}", {"text": "10%-20%"}, None),
        ("{text: {$pattern: '^/users/{id}$'}}", {"text": "/users/{id}"}, None),
        ("{text: {$pattern: '^x{e}$'}}", {"text": "zzz"}, WRONG),
        ("{text: {$contains: '1,200'}}", {"text": "1200"}, None),
        ('{text: {$contains: "can\'t"}}', {"text": "I can\u2019t."}, None),
        ("{items: [a, b]}", {"items": ["b", "a"]}, WRONG),
        ("{items: {$any_order: [a, b]}}", {"items": ["b", "a"]}, None),
        ("{items: {$any_order: [a, b]}}", {"items": ["b", "a", "a"]}, WRONG),
        ("{items: {$any_order: [{$any: true}, a]}}", {"items": ["a", "b"]}, None),
        ("{items: {$contains: [a, a]}}", {"items": ["a", "b", "a"]}, None),
        ("{items: {$contains: [a, a]}}", {"items": ["a", "b"]}, WRONG),
        ("{free: {a: [{b: 1}]}}", {"free": {"a": [{"b": 1, "c": 2}]}}, EXTRA),
        ("{free: {$literal: {$any: true}}}", {"free": {"$any": True}}, None),
        ("{free: {$literal: {$any: true}}}", {"free": 5}, WRONG),
        ("{text: {$literal: 5}}", {"text": 5}, None),
        ("{text: a}", {"text": "\ud83d", "\ud83d": 1}, WRONG),
    ],
)
def test_arguments(expected, arguments, kind):
    result = play(task(f"expect: [put: {expected}]"), ("put", arguments))
    assert (result.score, result.kind) == (float(kind is None), kind)


NESTED = """\
tools:
  - name: pay
    parameters:
      $defs:
        To:
          type: object
          properties: {name: {type: string}, bank: {type: string, default: own}}
          required: [name]
      properties:
        sum: {type: number}
        unit: {type: string, default: EUR}
        to: {anyOf: [{$ref: '#/$defs/To'}, {type: 'null'}]}
        all: {type: array, items: {$ref: '#/$defs/To'}}
        free: {type: object}
      required: [sum]
"""
ANN = {"name": "Ann"}


@pytest.mark.parametrize(
    ("expected", "arguments", "kind"),
    [
        ("{$any: true}", {"sum": 1, "unit": None, "to": ANN}, None),
        ("{$any: true}", {}, MISSING),
        ("{$any: true}", {"sum": 1, "to": {}}, MISSING),
        ("{$any: true}", {"sum": 1, "all": [ANN | {"x": 1}]}, EXTRA),
        ("{sum: {$any: true}}", {"sum": "lots"}, WRONG),
        ("{sum: {$any: true}}", {"sum": None}, WRONG),
        ("{sum: 1, unit: {$optional: {$any: true}}}", {"sum": 1, "unit": 5}, WRONG),
        ("{$contains: {unit: EUR}}", {"sum": 1}, None),
        ("{$contains: {unit: EUR}}", {}, MISSING),
        ("{$contains: {unit: EUR}}", {"sum": "1"}, WRONG),
        ("{$contains: {sum: 1}}", {"sum": 1, "x": 2}, EXTRA),
        ("{$contains: {sum: {$literal: one}}}", {"sum": "one"}, None),
        ("{$literal: {x: 1}}", {"x": 1}, None),
        ("{sum: 1, all: {$contains: [{name: Ann}]}}", {"sum": 1, "all": [ANN, 5]}, WRONG),
        ("{sum: 1, to: {name: Ann}}", {"sum": 1, "to": ANN | {"bank": None}}, None),
        ("{sum: 1, to: {name: Ann, bank: own}}", {"sum": 1, "to": ANN}, None),
        ("{sum: 1, to: {name: Ann}}", {"sum": 1, "to": ANN | {"bank": "other"}}, EXTRA),
        ("{sum: 1, all: {$any_order: [{name: Ann, bank: own}]}}", {"sum": 1, "all": [ANN]}, None),
        ("{sum: 1, free: {}}", {"sum": 1, "free": {"x": None}}, EXTRA),
    ],
)
def test_the_schema_holds_at_every_depth_and_under_every_matcher(expected, arguments, kind):
    file = task(f"expect: [pay: {expected}]", NESTED)
    result = play(file, ("pay", arguments))
    assert (result.score, result.kind) == (float(kind is None), kind)
    assert callgauge.run(file, "baseline/gold").scores["suite"].score == 1


def test_a_specific_allowance_wins_over_a_bare_name():
    file = task("allow: [get, {get: {id: 1}, $result: one}]")
    assert play(file, [GET_1, GET_2], "Done.").observations == ("one", "OK")


def test_a_tilde_is_text_where_the_schema_wants_text():
    file = task("expect: [put: {text: ~, number: ~}]")
    assert (play(file, ("put", {"text": "~"})).score, play(file, PUT).kind) == (1, MISSING)
    head = "tools: [{name: f, parameters: {properties: {s: {type: [string, 'null']}}}}]\n"
    with pytest.raises(callgauge.InputError, match="Write '~' or null"):
        play(task("expect: [f: {s: ~}]", head))


BOTH = "expect: [get: {id: 1}, get: {id: 2}]"
ORDERED = "expect: [get: {id: 1}, get: {id: 2}, then, put: {}]"


@pytest.mark.parametrize(
    ("keys", "said", "reason"),
    [
        ("expect: []", ["Hello."], None),
        ("expect: []", [GET_1], "expected no call, got one to `get`"),
        ("expect: []", [("get", "{")], "the arguments of `get` are not a JSON object"),
        ("expect: [get: {id: 1}]", ["No."], "expected a call to `get`, got none"),
        ("expect: [get: {id: 1}]", [PUT], "expected `get`, got `put`"),
        ("expect: [get: {id: 1}]", [[GET_1, GET_1]], "expected no further call"),
        ("expect: [{get: {id: 1}, $result: ok}]", [GET_1, GET_1], "expected no further call"),
        (BOTH, [[GET_2, GET_1]], None),
        (BOTH, [GET_2, GET_1], None),
        (BOTH, [GET_1], "expected another call to `get`"),
        (BOTH, [[("get", {"id": 3}), GET_1]], "expected 2 for `id` of `get`, got 3"),
        ("expect: [get: {id: {$any: true}}, get: {id: 1}]", [GET_1, GET_2], None),
        (ORDERED, [[GET_2, GET_1], PUT], None),
        (ORDERED, [[GET_2, GET_1, PUT]], "expected this `put` after `get`, in a later reply"),
        (f"{ORDERED}\nallow: put", [[GET_2, GET_1, PUT], "Done."], "expected a call to `put`"),
        ("allow: get", [("get", {}), "Done."], "a value for `id` of `get`, by its schema"),
        (ORDERED, [[GET_1, PUT, GET_2]], "expected this `put` after `get`"),
        (ORDERED, [GET_1, PUT], "expected this `put` after `get`"),
        (ORDERED, [[GET_1, GET_2]], "expected a call to `put`"),
        ("expect: [$one_of: [get: {id: 1}, put: {}]]", [PUT], None),
        ("expect: [$one_of: [get: {id: 1}, put: {}]]", ["No."], "a call to `get` or `put`"),
        ("expect: [put: {}]\nallow: get", [GET_1, GET_2, PUT, GET_1], None),
        ("expect: [put: {}]\nallow: get", [GET_1, "Done."], "expected a call to `put`"),
        ("allow: [get: {id: 1}]", [GET_1, GET_2], "expected 1 for `id` of `get`, got 2"),
        ("expect: [get: {id: {$any: true}}]\nallow: [get: {id: 1}]", [GET_1, GET_2], None),
        ("expect: [get: {id: {$any: true}}]\nallow: [get: {id: 1}]", [GET_2, GET_2], "got 2"),
        (
            "expect: [get: {id: {$any: true}}, put: {}]\nallow: [get: {id: 1}]",
            [GET_1, GET_2, PUT, GET_2],
            "got 2",
        ),
        ("forbid: put", [GET_1, "Done."], None),
        ("forbid: put", [GET_1, PUT], "it called `put`, which is forbidden"),
        ("forbid: put", [GET_1] * 30, "30 replies did not end it"),
        ("says: Done", [GET_1, ("invented", {}), "Done."], "`invented`, which is not offered"),
        ("asks: true", ["Which one?"], None),
        ("asks: true", ["哪一个\uff1f"], None),
        ("asks: true", ["Please provide the number."], None),
        ("asks: true", ["No. Let me know if you need more."], "expected a question"),
        ("asks: true", ["See https://example.com/?q=1"], "expected a question"),
        ("asks: true", [GET_1, "Which one?"], "expected no call"),
        ("says: [Shipped, 17]", ["Order 17 has SHIPPED."], None),
        ("says: [Shipped, 17]", ["It has shipped."], 'expected text with "17" in the reply'),
        ("says: {$one_of: [sent, shipped]}", ["It was sent."], None),
        ("says: {$literal: Yes}", ["Yes\n"], None),
        ("says: {$literal: Yes}", ["Yes and no"], 'expected "Yes"'),
    ],
)
def test_turns(keys, said, reason):
    result = play(task(keys), *said)
    assert result.score == float(reason is None), result.reason
    assert reason is None or reason in result.reason


def test_each_call_gets_its_own_canned_result():
    file = task("""
        expect:
          - {get: {id: {$any: true}}, $result: {n: 010, é: [1.5, null]}}
          - {get: {id: 1}, $result: 1.10}
          - put: {}
        """)
    seen = play(file, [GET_1, PUT, GET_2]).observations
    assert seen == ("1.10", "OK", '{"n": "010", "é": [1.5, null]}')


CONVERSATION = """
    - id: t
      system: Own.
      tools: [get]
      history:
        - user: Hi.
        - assistant: Looking.
          calls: [{get: {id: 010}, $result: {a: 1}}, gone: {$gt: 5}]
      turns:
        - says: ready
        - user: Fetch 2.
          expect: [{get: {id: 2}, $result: two}]
    """


@pytest.mark.parametrize("is_one_reply", [False, True])
@pytest.mark.parametrize(
    ("first", "ids", "results"),
    [("1", (1, 1), ("a", "b")), ("{$any: true}", (1, 2), ("b", "a"))],
)
def test_a_call_gets_the_result_of_the_most_exact_free_place(is_one_reply, first, ids, results):
    file = task(f"expect: [{{get: {{id: {first}}}, $result: a}}, {{get: {{id: 1}}, $result: b}}]")
    calls = [("get", {"id": number}) for number in ids]
    played = play(file, *([calls] if is_one_reply else calls), "Done.")
    assert (played.score, tuple(played.observations)) == (1, results)


@pytest.mark.parametrize("key", ["allow: [%s]", "expect: [$one_of: [%s]]"])
def test_the_most_exact_alternative_gives_the_result(key):
    options = "{get: {id: {$any: true}}, $result: none}, {get: {id: 1}, $result: one}"
    assert list(play(task(key % options), GET_1, "Done.").observations) == ["one"]


PIECES = st.sampled_from(
    [*"ade1,{}()|.*+?^$", "\\{", "\\\\", "\\d", "[a{]", "{1}", "{,2}", "{e<=1}"]
)


@settings(max_examples=500)
@given(st.lists(PIECES, max_size=6).map("".join), st.text("ade1,{}\\", max_size=5))
def test_a_pattern_is_read_as_python_reads_it(pattern, text):
    try:
        wanted = bool(re.search(pattern, text))
    except re.error:
        with pytest.raises(ValueError):
            is_found(pattern, text)
    else:
        assert is_found(pattern, text) == wanted


def test_a_pattern_that_takes_too_long_is_the_suites_fault(monkeypatch):
    monkeypatch.setattr("callgauge.usersuites.patterns.SECONDS", 0.05)
    played = play(task("says: {$pattern: '^(a|aa)+$'}"), "a" * 80 + "!")
    assert played.score is None and "takes over 0.05 s" in played.reason


def test_a_failure_names_its_turn():
    assert play(suite(CONVERSATION), "Ready.", GET_2, "Done.").score == 1
    assert play(suite(CONVERSATION), "Ready.", GET_1).reason.startswith("in turn 2, expected 2")
    assert play(suite(CONVERSATION), "Hm.", GET_2).reason.startswith("in turn 1, ")


def run(server, file, **options):
    return callgauge.run(file, "openai/agent", base_url=server.url, **options)


def test_a_plain_task_costs_one_request(server):
    server.script(completion(calls=[("get", '{"id": 1}')]))
    assert run(server, task("expect: [get: {id: 1}]")).scores["suite"].score == 1
    assert len(server.seen) == 1


def test_what_the_model_is_sent_with_native_calls(server):
    server.script(completion("Ready."), completion(calls=[("get", '{"id": 2}')]), completion("OK"))
    assert run(server, suite(CONVERSATION, "system: All.\n" + TOOLS)).scores["suite"].score == 1
    body = server.seen[-1].body
    assert [tool["function"]["name"] for tool in body["tools"]] == ["get"]
    assert [m["content"] or "" for m in body["messages"]] == [
        *("Own.", "Hi.", "Looking.", '{"a": 1}', "OK", "Ready.", "Fetch 2.", "", "two")
    ]
    calls = body["messages"][2]["tool_calls"]
    assert [call["function"]["arguments"] for call in calls] == ['{"id": 10}', '{"$gt": 5}']
    assert [call["id"] for call in calls] == [m["tool_call_id"] for m in body["messages"][3:5]]


def test_what_the_model_is_sent_in_prompt_mode(server):
    call = 'Sure. <tool_call> {"name": "get", "arguments": {"id": 2}} </tool_call>'
    server.script(completion("Ready."), completion(call), completion("OK"))
    assert run(server, suite(CONVERSATION), mode="prompt").scores["suite"].score == 1
    body = server.seen[-1].body
    assert "tools" not in body
    assert {message["role"] for message in body["messages"][1:]} == {"user", "assistant"}
    texts = [message["content"] for message in body["messages"]]
    assert texts[0].startswith('Own.\n\nYou can call these tools:\n{"name": "get"')
    assert tagged.read(texts[2]) == [Call("get", {"id": 10}), Call("gone", {"$gt": 5})]
    assert texts[-1] == "<tool_response>two</tool_response>"


@settings(max_examples=30)
@given(
    st.lists(st.tuples(st.text(), st.dictionaries(st.text(), st.text(), max_size=2)), max_size=3)
)
def test_tagged_calls_read_back(pairs):
    calls = [Call(name, arguments | {"x": "</tool_call><tool_call>"}) for name, arguments in pairs]
    assert tagged.read(tagged.write(calls)) == calls


@pytest.mark.parametrize(
    "inside",
    ["get(id=1)", "[]", '{"name": 1}', '{"name": "f", "parameters": {}}', '{"name": "f"} and'],
)
def test_a_tagged_call_is_not_repaired(inside):
    with pytest.raises(Unreadable):
        tagged.read(f"<tool_call>{inside}</tool_call>")


@pytest.mark.parametrize(
    "pattern", [r"^[A-Z]{2}\d+$", r"(?i)^usd|eur$", r"^[^a-z\d]\s\w.?\W(x|y)+\.$", r"\bup\b.*down"]
)
def test_a_text_is_made_up_for_a_pattern(pattern):
    assert re.search(pattern, text_matching(pattern))


SIMULATED = """
    - id: t
      simulate: You want 2.
      expect: [{get: {id: 2}, $result: two}]
      says: two
    """


def test_a_simulated_user_hears_only_what_is_said(server):
    said = [completion(text) for text in ("Fetch it.", "2", "Thanks.", "###STOP###")]
    call = completion(calls=[("get", '{"id": 2}')])
    agent = [completion("Which?"), call, completion("It is two."), completion("Bye.")]
    by_model(server, agent=agent, user=said)
    with pytest.raises(callgauge.InputError, match="--user-model"):
        run(server, suite(SIMULATED))
    assert run(server, suite(SIMULATED), user_model="openai/user").scores["suite"].score == 1
    system, *heard = (message["content"] for message in asked(server, "user")[-1]["messages"])
    assert "You want 2." in system
    assert heard[1:] == ["Fetch it.", "Which?", "2", "It is two.", "Thanks.", "Bye."]
    assert "You want 2." not in json.dumps(asked(server, "agent"))


@pytest.mark.parametrize(("calls", "score"), [([GET_2], 1), ([], 0)])
def test_if_a_simulated_user_never_stops_the_turn_is_scored_as_it_stands(calls, score):
    file = suite(SIMULATED, f"{TOOLS}max_replies: 3\n")
    assert play(file, *calls, *["It is two."] * 9, user_replies=["Thanks!"] * 9).score == score


def test_a_simulated_user_that_fails_is_not_the_agents_fault():
    assert play(suite(SIMULATED), "Hi.", user_replies=["###STOP###"]).score is None
    assert play(suite(SIMULATED), "No.", user_replies=["Get 2.", "###STOP###"]).kind == "no_call"


@pytest.mark.parametrize(("polls", "score"), [("yes yes no", 1), ("yes no no", 0), ("maybe", None)])
def test_the_judges_majority_decides_a_rubric(server, polls, score):
    by_model(server, agent=[completion("Good day.")], judge=list(map(poll, polls.split())))
    done = run(server, task("expect: []\nrubric: It is polite."), judge_model="openai/judge")
    assert done.scores["suite"].score == score
    system, record = (message["content"] for message in asked(server, "judge")[0]["messages"])
    assert "It is polite." in system
    assert "Good day." in record


def test_tsq_judges_the_first_reply(server):
    by_model(server, agent=[completion(calls=[("put", "{}")])], judge=[poll("no"), poll("yes")])
    score = run(server, task("tsq: true"), judge_model="openai/judge").scores["suite"]
    assert (score.score, score.metrics["tsq"]) == (1, pytest.approx(2 / 3))
    assert len(asked(server, "agent")) == 1
    assert 'reply: {"role": "assistant"' in asked(server, "judge")[0]["messages"][1]["content"]


def test_without_a_judge_a_rubric_is_never_taken_as_met():
    file = task("expect: []\nrubric: It is polite.")
    assert play(file, "Hello.").score is None
    assert play(file, GET_1).score == 0


def test_a_canned_result_may_be_written_as_a_literal():
    file = task("expect: [{get: {id: 1}, $result: {$literal: {$ref: 5}}}]")
    assert play(file, GET_1, "Done.").observations == ('{"$ref": 5}',)
