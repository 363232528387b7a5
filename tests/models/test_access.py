"""Providers, keys, proxies and certificates."""

import ssl

import pytest
import trustme

from callgauge import InputError
from callgauge.core.errors import FatalRequestError
from callgauge.core.run import ModelSpec
from callgauge.models import http, providers
from tests.support.models import ask
from tests.support.server import Server


@pytest.mark.parametrize("provider", ["vllm", "ollama", "openrouter", "mistral", "azure"])
def test_a_preset_sends_its_own_key_and_no_other(server, monkeypatch, provider):
    monkeypatch.setenv("OPENAI_API_KEY", "openai's")
    ask(server.url, name=f"{provider}/org/m")
    monkeypatch.setenv(providers.PROVIDERS[provider].key_env, "its-own")
    ask(server.url, name=f"{provider}/org/m")
    assert [seen.headers.get("authorization") for seen in server.seen] == [None, "Bearer its-own"]
    assert server.seen[0].body["model"] == "org/m"


def test_azure_takes_its_endpoint_as_the_portal_shows_it(monkeypatch):
    with pytest.raises(InputError, match="AZURE_OPENAI_ENDPOINT"):
        providers.resolve(ModelSpec("azure/d"))
    monkeypatch.setenv("AZURE_OPENAI_ENDPOINT", "https://team.openai.azure.com/")
    url = providers.resolve(ModelSpec("azure/d")).base_url
    assert url == "https://team.openai.azure.com/openai/v1"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_keys_come_from_the_environment_and_then_from_a_dotenv_file(
    server, monkeypatch, tmp_path, encoding
):
    text = f'export MY_KEY="from-file"\r\n# A comment\r\nOPENAI_BASE_URL={server.url}\r\n'
    (tmp_path / ".env").write_bytes(text.encode(encoding))
    ask(None, key_env="MY_KEY")
    monkeypatch.setenv("MY_KEY", "from-environment")
    ask(None, key_env="MY_KEY")
    keys = [seen.headers["authorization"] for seen in server.seen]
    assert keys == ["Bearer from-file", "Bearer from-environment"]


def test_the_usual_proxy_variables_apply(server, monkeypatch):
    with Server() as proxy:
        monkeypatch.setenv("http_proxy", proxy.origin)
        monkeypatch.setenv("no_proxy", "")
        ask(server.url)
        # Loopback never goes through a proxy, so the server has to pass for a distant one.
        monkeypatch.setattr(http, "is_loopback", lambda url: False)
        ask(server.url)
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        ask(server.url)
    assert [seen.path for seen in proxy.seen] == [f"{server.url}/chat/completions"]
    assert len(server.seen) == 2


@pytest.mark.parametrize("variable", ["SSL_CERT_FILE", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE"])
def test_a_private_authority_is_trusted_only_when_named(monkeypatch, tmp_path, variable):
    authority, context = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert("127.0.0.1").configure_cert(context)
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    secure = Server()
    secure.socket = context.wrap_socket(secure.socket, server_side=True)
    with secure:
        url = secure.url.replace("http", "https")
        with pytest.raises(FatalRequestError, match=r"not trusted.*SSL_CERT_FILE"):
            ask(url)
        monkeypatch.setenv(variable, str(tmp_path / "ca.pem"))
        assert ask(url).message.content == "Hello."
