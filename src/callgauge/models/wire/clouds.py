"""The vendors' own formats, as Bedrock and Vertex AI serve them."""

from urllib.parse import quote

from callgauge.core.chat import Request
from callgauge.core.jsontext import Json
from callgauge.models.wire.anthropic import VERSION, Anthropic
from callgauge.models.wire.api import Api
from callgauge.models.wire.gemini import Gemini


class BedrockAnthropic(Anthropic):
    def headers(self, key: str) -> dict[str, str]:
        return {"anthropic-version": VERSION} | Api.headers(self, key)


class VertexAnthropic(Anthropic):
    def url(self) -> str:
        return f"{self._address}:rawPredict"

    def stream_url(self) -> str:
        return f"{self._address}:streamRawPredict"

    @property
    def _address(self) -> str:
        return f"{self.base_url}/publishers/anthropic/models/{quote(self.model, safe='@')}"

    def headers(self, key: str) -> dict[str, str]:
        return Api.headers(self, key)

    def write(self, request: Request) -> Json:
        body = super().write(request)
        del body["model"]
        return body | {"anthropic_version": "vertex-2023-10-16"}  # It still takes a temperature.


class VertexGemini(Gemini):
    @property
    def _root(self) -> str:
        return f"{self.base_url}/publishers/google"

    def headers(self, key: str) -> dict[str, str]:
        return Api.headers(self, key)
