"""OpenAI's older Completions, which takes a finished prompt and gives back raw text."""

from msgspec.structs import replace

from callgauge.core.chat import Message, Reply, Request
from callgauge.core.jsontext import Json, dig
from callgauge.models.wire.chat import Chat


class Completions(Chat):
    """The request is one message, whose text is the prompt."""

    needs_limit = True  # Without one, most servers stop after 16 tokens.

    def url(self) -> str:
        return f"{self.base_url}/completions"

    def write(self, request: Request) -> Json:
        return {"model": self.model, "prompt": request.messages[0].content, **request.sampling}

    def read(self, body: Json) -> Reply:
        choice, text = dig(body, "choices", 0), dig(body, "choices", 0, "text")
        as_chat = [choice | {"message": {}}] if type(text) is str else []
        reply = super().read(body | {"choices": as_chat})
        return replace(reply, message=Message("assistant", text))
