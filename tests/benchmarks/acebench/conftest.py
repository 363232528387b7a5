import pytest

from callgauge.benchmarks.acebench import prompts, upstream
from callgauge.benchmarks.prompts import choose
from callgauge.sources import Download


@pytest.fixture(autouse=True)
def downloads(tmp_path, monkeypatch):
    """An empty cache and mirror, and no network. Gives the downloads that were tried."""
    tried = []

    def refuse(download, target):
        tried.append(download)
        raise OSError("no network in tests")

    monkeypatch.setattr(Download, "save", refuse)
    monkeypatch.setenv("CALLGAUGE_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("CALLGAUGE_MIRROR", str(tmp_path / "mirror"))
    yield tried
    for function in (choose, prompts.origin_for, prompts.load, upstream.initial_state):
        function.cache_clear()


@pytest.fixture
def data(shared, downloads, monkeypatch):
    """The real tasks. The mirror has no prompts, so commands need `--prompts builtin`."""
    monkeypatch.setenv("CALLGAUGE_MIRROR", str(shared / "datasets"))
