"""Everything here stays on loopback: other addresses are only given to the pure `is_public`."""

import asyncio
import json
from urllib.parse import parse_qs, urlsplit

import pytest

import callgauge
from callgauge.benchmarks.bfcl.agentic.web import pages, search
from tests.support.server import Answer, Server, completion

KEY = "a-secret-search-key"
ANSWER = "{'answer': 'Zhang Yiming', 'context': '-'}"
PAGE = "<h1>Tea</h1><script>evil()</script><p>Very dear</p>"


@pytest.fixture
def site():
    with Server() as running:
        yield running


@pytest.fixture
def browse(bfcl, extras, server, site):
    """A run of one task whose agent makes some calls, and then answers."""

    def run(*calls, suite="base", backend=site.origin):
        wire = [(name, json.dumps(arguments)) for name, arguments in calls]
        server.script(completion(calls=wire), completion(ANSWER))
        options = {"base_url": server.url, "search": backend, "tasks": f"web_search_{suite}_0"}
        (episode,) = callgauge.run(f"bfcl/web_search_{suite}", "openai/m", **options).episodes()
        return episode

    return run


def download(url, allows=lambda address: True):
    return asyncio.run(pages.download(url, allows))


def test_only_addresses_on_the_open_internet_are_public():
    refused = """127.0.0.1 127.9.9.9 0.0.0.0 10.1.2.3 172.16.0.1 192.168.1.1 169.254.1.1 100.64.0.1
        224.0.0.1 255.255.255.255 :: ::1 fe80::1 fe80::1%eth0 fc00::1 fec0::1 ff02::1 ::127.0.0.1
        ::ffff:127.0.0.1 ::ffff:10.0.0.1 64:ff9b::a00:1 2002:7f00:1:: 2130706433 127.1 localhost"""
    assert list(filter(pages.is_public, refused.split())) == []
    assert all(map(pages.is_public, ["93.184.216.34", "2606:4700::1", "64:ff9b::5db8:d822"]))


@pytest.mark.parametrize("host", ["127.0.0.1", "localhost", "[::ffff:127.0.0.1]", "2130706433"])
def test_the_agent_cannot_fetch_from_loopback(browse, site, host):
    episode = browse(("fetch_url_content", {"url": f"http://{host}:{site.server_port}/"}))
    assert "error" in json.loads(episode.transcript.observations[0])
    assert (site.seen, episode.passed) == ([], True)


def test_the_target_of_a_redirect_is_checked_too(server, site):
    server.script(Answer("", 302, {"location": f"http://localhost:{site.server_port}/"}))
    site.script("Inside.")
    assert download(server.origin) == "Inside."
    site.seen.clear()
    only_the_first = iter([True])
    with pytest.raises(pages.Unavailable, match="not public"):
        download(server.origin, lambda address: next(only_the_first, False))
    assert site.seen == []


def test_a_page_is_limited_in_size_time_and_redirects(site, monkeypatch):
    site.script("x" * (pages.MAX_BYTES + 1))
    with pytest.raises(pages.Unavailable, match="larger than"):
        download(site.origin)
    site.script(Answer("", 302, {"location": "/"}))
    with pytest.raises(pages.Unavailable, match="TooManyRedirects"):
        download(site.origin)
    monkeypatch.setattr(pages, "SECONDS", 0.1)
    site.answer = lambda seen: site.closing.wait() and None
    with pytest.raises(pages.Unavailable, match="within"):
        download(site.origin)


def test_pages_come_in_three_forms_and_a_rescore_needs_no_network(browse, site, monkeypatch, runs):
    monkeypatch.setattr(pages, "is_public", lambda address: address == "127.0.0.1")
    site.answer = lambda seen: Answer("", 404) if seen.path == "/gone" else PAGE
    modes = ("raw", "markdown", "truncate")
    calls = [("fetch_url_content", {"url": site.origin, "mode": mode}) for mode in modes]
    episode = browse(*calls, ("fetch_url_content", {"url": f"{site.origin}/gone"}))
    raw, markdown, text, gone = map(json.loads, episode.transcript.observations)
    assert (raw["content"], text["content"]) == (PAGE, "Tea\nVery dear")
    assert markdown["content"].startswith("# Tea")
    assert "404" in gone["error"]
    assert callgauge.rescore(next(runs.glob("*.sqlite"))).rescored == 1
    assert len(site.seen) == 4


@pytest.mark.parametrize("suite", ["base", "no_snippet"])
def test_searxng_gives_results_with_or_without_snippets(browse, site, suite):
    site.script({"results": [{"title": n, "url": "u", "content": "c"} for n in "abc"]})
    query = {"keywords": "dear tea", "max_results": 1, "region": "us-en"}
    episode = browse(("search_engine_query", query), suite=suite)
    hit = {"title": "a", "href": "u"} | ({"body": "c"} if suite == "base" else {})
    assert episode.transcript.observations == (str([hit]),)
    assert site.seen[0].path == "/search?q=dear+tea&language=en-US&format=json"


@pytest.mark.parametrize("body", ["<html>", {}, {"results": [], "unresponsive_engines": ["a"]}])
def test_a_broken_backend_gives_no_score(browse, site, monkeypatch, body):
    monkeypatch.setattr("callgauge.system.retry.WAITS", ())
    site.script(body)
    episode = browse(("search_engine_query", {"keywords": "tea"}))
    assert episode.verdict is None
    assert "SearXNG" in episode.fault.message


def test_serpapi_is_retried_and_its_key_is_never_stored(browse, site, monkeypatch, runs):
    monkeypatch.setenv("SERPAPI_API_KEY", KEY)
    monkeypatch.setattr(search, "SERPAPI_URL", f"{site.origin}/search")
    monkeypatch.setattr("callgauge.system.retry.WAITS", (0, 0))
    found = {"organic_results": [{"title": "t", "link": "l", "snippet": "s"}], "key": KEY}
    site.script(Answer("", 429), found, Answer({"error": f"{KEY} is wrong"}, 401))
    call = ("search_engine_query", {"keywords": "tea"})
    assert "'href': 'l'" in browse(call, backend="serpapi").transcript.observations[0]
    assert parse_qs(urlsplit(site.seen[0].path).query)["api_key"] == [KEY]
    refused = browse(call, backend="serpapi")
    assert refused.verdict is None
    assert "SERPAPI_API_KEY" in refused.fault.message
    assert not any(KEY.encode() in file.read_bytes() for file in runs.iterdir())


@pytest.mark.parametrize(
    ("backend", "complaint"),
    [(None, "search backend"), ("serpapi", "SERPAPI_API_KEY"), ("http://a:hush@x", "no password")],
)
def test_a_backend_that_cannot_be_used_is_refused_at_once(backend, complaint):
    with pytest.raises(callgauge.InputError, match=complaint) as caught:
        callgauge.run("bfcl/web_search_base", "baseline/silent", search=backend)
    assert "hush" not in str(caught.value)


def test_a_replay_never_reaches_the_web(play, site, monkeypatch):
    monkeypatch.setattr(pages, "is_public", lambda address: address == "127.0.0.1")
    calls = [("search_engine_query", {"keywords": "x"}), ("fetch_url_content", {"url": site.url})]
    assert play("web_search_base", "web_search_base_0", calls, ANSWER).score == 1
    assert site.seen == []
