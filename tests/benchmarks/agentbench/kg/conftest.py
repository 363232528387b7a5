import pytest

from callgauge.benchmarks.agentbench.kg import endpoint
from tests.support.freebase import SparqlServer, write_triples


@pytest.fixture(scope="session")
def cache(tmp_path_factory):
    return tmp_path_factory.mktemp("cache")


@pytest.fixture(autouse=True)
def _own_freebase(mirror, monkeypatch, cache, request):
    pytest.importorskip("pyoxigraph", reason="needs the extra `agentbench`")
    monkeypatch.delenv("CALLGAUGE_FREEBASE", raising=False)
    monkeypatch.setattr("callgauge.system.retry.WAITS", (0.001, 0.001))
    endpoint.shortfall.cache_clear()  # Ports are used again.
    if not request.node.get_closest_marker("slow"):  # The embedded model is in the usual one.
        monkeypatch.setenv("CALLGAUGE_CACHE", str(cache))


@pytest.fixture
def serve(monkeypatch, tmp_path):
    """Makes some triples the user's Freebase, behind an endpoint."""
    servers = []

    def start(triples):
        servers.append(SparqlServer(write_triples(tmp_path / "served.nt", triples)).__enter__())
        monkeypatch.setenv("CALLGAUGE_FREEBASE", servers[-1].url)
        return servers[-1]

    yield start
    for server in servers:
        server.__exit__()
