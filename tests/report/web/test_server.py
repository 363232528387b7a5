import json
from http.client import HTTPConnection
from urllib.parse import urlencode, urlsplit

from callgauge.report.web.server import listen
from tests.support import cli
from tests.support.runs import episode, passing, store


def get(url, path, method="GET", **headers):
    connection = HTTPConnection(urlsplit(url).netloc, timeout=20)
    connection.request(method, path, headers=headers)
    with connection.getresponse() as response:
        return response.status, response.read().decode()


def test_it_listens_on_loopback_alone():
    with listen({}, 0) as server:
        assert server.socket.getsockname()[0] == "127.0.0.1"


def test_it_only_reads_its_own_runs_and_only_for_its_own_host(view):
    path, other = store("run", passing(1, 2)), store("elsewhere/other", passing(1, 2))
    before, url = path.read_bytes(), view()
    assert get(url, "/api/run?run=run")[0] == get(url, "/", Host="localhost:9000")[0] == 200
    for host in ("site.example", "127.0.0.1.site.example", "localhost@site.example", ""):
        assert get(url, "/api/run?run=run", Host=host)[0] == get(url, "/", Host=host)[0] == 403
    assert get(url, "/api/run?run=run", "POST")[0] == 501
    assert get(url, "/../run.sqlite")[0] == 404
    for query in (
        {"run": other.resolve()},
        {"run": "run", "page": "x"},
        {"run": "run", "verdict": "?"},
    ):
        assert get(url, f"/api/episodes?{urlencode(query)}")[0] == 400
    assert "Choose another" in cli("view", "--port", urlsplit(url).port, code=2).stderr
    assert path.read_bytes() == before


def test_filters_combine_and_a_search_takes_its_text_literally(view):
    texts = ['100% "sure"', "Grüße", "a_b", "axb"]
    episodes = [episode("toy/a", n, 1.0, text=text) for n, text in enumerate(texts)]
    store("run", [*episodes, episode("toy/b", 0, 0.0), episode("toy/b", 1, None)])
    url = view()

    def found(**query):
        answer = json.loads(get(url, f"/api/episodes?run=run&{urlencode(query)}")[1])
        return [one["task"] for one in answer["episodes"]]

    assert found(text="%") == found(text='0% "SURE') == ["a_0"]
    assert (found(text="grüße"), found(text="a_b")) == (["a_1"], ["a_2"])
    assert found(text="assistant") == found(text="' OR 1 --") == []
    assert found(verdict="failed") == found(kind="wrong_argument") == ["b_0"]
    assert found(verdict="error") == found(suite="toy/b", text="question 1") == ["b_1"]
