"""Where prompts and the initial state come from, and what the model is sent."""

import hashlib
import json

import pytest

from callgauge import InputError
from callgauge.benchmarks import find_suite
from callgauge.benchmarks.acebench import prompts, special, upstream
from tests.benchmarks.acebench.support import Listener, episode, function

TASK = {
    "question": "user: Hi.\nsystem: Where?\nuser: Rome,\nplease.\n",
    "function": [function("book", city="string")],
    "ground_truth": {"book": {"city": "Rome"}},
    "time": "It is Monday.",
    "profile": "Likes {tea}.",
}
MAIN = """
import os
os.abort()
SYSTEM_PROMPT_FOR_NORMAL_DATA_XX = "normal xx {time} {function}"
SYSTEM_PROMPT_FOR_PREFERENCE_DATA_XX = "preference xx {profile} {function}"
SYSTEM_PROMPT_FOR_SPECIAL_DATA_XX = "special xx {time} {function}"
USER_PROMPT_XX = "对话 xx\\n{question}"
BASE_PROMPT_XX = "phone xx"
TRAVEL_PROMPT_XX = "travel xx"
"""
AGENT = """
MULTI_TURN_AGENT_PROMPT_SYSTEM_XX = "LOOP xx"
MULTI_TURN_AGENT_PROMPT_USER_XX = "LOOP xx {functions} {history}"
"""
USER = """
SYSTEM_PROMPT_BASE_XX = "phone xx {instruction}"
SYSTEM_PROMPT_TRAVEL_XX = "travel xx {instruction}"
"""


@pytest.fixture
def put(tmp_path, monkeypatch):
    """Puts a small file in the mirror, and pins it in place of the real one."""

    def put(name, text):
        path = f"model_inference/{name}"
        assert path in upstream.pins()
        file = tmp_path / "mirror" / upstream.REPOSITORY / path
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(text.encode())
        monkeypatch.setitem(upstream.pins(), path, hashlib.sha256(text.encode()).hexdigest())

    return put


@pytest.fixture
def official(put):
    def spelt(text, *languages):
        return "".join(text.replace("xx", one).replace("XX", one.upper()) for one in languages)

    put("prompt_en.py", spelt(MAIN, "en"))
    put("prompt_zh.py", spelt(MAIN, "zh"))
    put("multi_turn/APIModel_user.py", spelt(USER, "en", "zh"))
    for loop in ("step", "turn"):
        put(f"multi_{loop}/APIModel_agent.py", spelt(AGENT.replace("LOOP", loop), "en", "zh"))


def sent(suite, mode="prompt", prompts="builtin", **fields):
    agent = Listener(())
    episode(suite, TASK | fields, agent, mode=mode, prompts=prompts)
    return agent.requests[0]


def test_official_prompts_are_used_when_they_can_be_had(official, downloads):
    request = sent("zh/normal_atom_bool", prompts=None)
    assert [(one.role, one.content) for one in request.messages] == [
        ("system", f"normal zh It is Monday. {TASK['function']}"),
        ("user", f"对话 zh\n{TASK['question']}"),
    ]
    assert request.tools == ()
    assert request.sampling == {"temperature": 0.7, "top_p": 1, "max_tokens": 1200}
    preference = sent("en/normal_preference", prompts=None).messages[0].content
    assert preference.startswith("preference en Likes {tea}. [")
    texts = prompts.load("official", "en", "prompt")
    assert (texts.step, texts.turn, texts.phone_policy) == ("step en", "turn en", "phone en")
    assert texts.travel_user == "travel en {instruction}"
    suite = find_suite("acebench/en/normal_atom_bool")
    assert (suite.fingerprint()["prompts"], suite.caveats("prompt")) == ("official", [])
    assert suite.configure(options={"prompts": "builtin"}).fingerprint()["prompts"] == "builtin"
    assert downloads == []


def test_without_them_the_built_in_ones_stand_in_after_one_short_try(downloads, caplog):
    for name in ("en/normal_atom_bool", "zh/agent_multi_turn"):
        suite = find_suite(f"acebench/{name}")
        assert suite.fingerprint()["prompts"] == "builtin"
        assert "built-in prompts" in suite.caveats("prompt")[0]
    assert sent("en/normal_atom_bool", prompts=None) == sent("en/normal_atom_bool")
    assert [download.patience for download in downloads] == [prompts.PATIENCE]
    assert caplog.text.count("Using built-in prompts") == 1


def test_official_prompts_that_were_asked_for_are_never_replaced():
    with pytest.raises(InputError, match=r"prompt_en\.py.*--prompts builtin"):
        find_suite("acebench/en/normal_atom_bool").configure(
            options={"prompts": "official"}
        ).fingerprint()


@pytest.mark.parametrize("mode", ["prompt", "fc"])
@pytest.mark.parametrize("language", upstream.LANGUAGES)
def test_built_in_prompts_carry_the_task_and_the_words_that_are_checked(language, mode):
    system = sent(f"{language}/special_irrelevant", mode).messages[0].content
    assert all(text in system for text in (*special.MARKERS.values(), "It is Monday."))
    assert (str(TASK["function"]) in system) == ("[Name()]" in system) == (mode == "prompt")
    assert "Likes {tea}." in sent(f"{language}/normal_preference", mode).messages[0].content
    texts = prompts.load("builtin", language, mode)
    for text in (texts.step, texts.turn, texts.phone_user, texts.travel_user):
        assert "finish conversation" in text


def test_native_mode_sends_real_turns_and_valid_tools(official):
    odd = {"type": "dict", "properties": {"type": {"type": "list", "items": {"type": "float"}}}}
    functions = [
        *TASK["function"],
        function("book", other="integer"),
        {"name": "订房", "description": "d", "arguments": odd, "tags": []},
    ]
    request = sent("en/normal_atom_bool", "fc", "official", function=functions)
    assert [(one.role, one.content) for one in request.messages[1:]] == [
        ("user", "Hi."),
        ("assistant", "Where?"),
        ("user", "Rome,\nplease."),
    ]
    assert not request.messages[0].content.startswith("normal en")
    numbers = {"type": "array", "items": {"type": "number"}}
    assert {tool.name: tool.parameters for tool in request.tools} == {
        "book": TASK["function"][0]["parameters"],
        "订房": {"type": "object", "properties": {"type": numbers}},
    }
    assert "not comparable" in find_suite("acebench/en/normal_atom_bool").caveats("fc")[0]


def test_the_initial_state_is_parsed_out_of_the_classes(put):
    files = {
        "MessageApi": "phone_platform/message.py",
        "ReminderApi": "phone_platform/reminder.py",
        "FoodPlatform": "phone_platform/food_services.py",
        "Travel": "travel.py",
    }
    for language in upstream.LANGUAGES:
        for name, file in files.items():
            body = f"def __init__(self):\n  self.rows: dict = {{1: '好 {language} {name}'}}"
            put(f"multi_turn/scenarios{language}/{file}", f"exit()\nclass {name}(Base):\n {body}")
    assert json.loads(upstream.extract_initial_state()) == {
        language: {name: {"rows": {"1": f"好 {language} {name}"}} for name in files}
        for language in upstream.LANGUAGES
    }
