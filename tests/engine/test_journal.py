"""The journal knows what was asked, so a changed request never gets an old reply."""

import sqlite3

import pytest
import toy_benchmark as toy

import callgauge
from callgauge.core.chat import Message, Request
from tests.support.server import completion, error

MARK = completion(None, [("write", "{}")])


@pytest.fixture
def prompt(monkeypatch):
    """The workshop's second request ends with this text, after a look at something costly."""
    text, looks = ["old"], []

    async def start(self):
        if len(self.history) > 3:

            async def look():
                looks.append(text[0])
                return text[0]

            self.seen = await self.context.journal.once("web", str, look)
        more = [Message("user", text[0])] if self.history[1:] else []
        return Request((*self.history, *more), (toy.WRITE,))

    monkeypatch.setattr(toy.Workshop, "start", start)
    return text, looks


def interrupted(server):
    server.script(MARK, MARK, error(401))
    run = callgauge.run("toy/workshop", "openai/m", base_url=server.url, name="r")
    server.seen.clear()
    return run.path


def test_a_changed_request_is_asked_again_with_all_that_followed_it(server, prompt):
    text, looks = prompt
    interrupted(server)
    text[0] = "new"
    server.script(error(401))
    callgauge.resume("r")  # What followed must be gone from the file too.
    server.script(MARK, completion("Done."))
    assert callgauge.resume("r").scores["toy/workshop"].score == 1
    assert [len(seen.body["messages"]) for seen in server.seen] == [4, 4, 6]
    assert looks == ["old", "new"]


@pytest.mark.parametrize("is_older", [False, True])
def test_replies_are_played_back_if_nothing_changed_or_nothing_is_known(server, prompt, is_older):
    path = interrupted(server)
    if is_older:
        with sqlite3.connect(path) as db:
            db.execute("UPDATE journal SET value = json_remove(value, '$.asked')")
        db.close()
        prompt[0][0] = "new"
    server.script(completion("Done."))
    assert (callgauge.resume("r").status, len(server.seen)) == ("complete", 1)


def test_a_rescore_keeps_the_verdict_of_a_reply_to_another_request(server, monkeypatch):
    server.script(completion("yes"))
    callgauge.run("toy/few", "openai/m", base_url=server.url, name="r")
    ask = toy.Question.start

    async def warmer(self):  # No transcript's messages would show this.
        return Request((await ask(self)).messages, sampling={"temperature": 1})

    with monkeypatch.context() as patch:
        patch.setattr(toy.Question, "start", warmer)
        assert callgauge.rescore("r").rescored == 0
    assert callgauge.rescore("r").kept == {}
