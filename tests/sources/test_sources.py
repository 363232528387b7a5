import hashlib
import subprocess
import sys
import time
import zipfile

import pytest

from callgauge import InputError
from callgauge.sources import Download, Source, Wheel, derived, fetch, github
from tests.support.server import Answer

CONTENT = b"0123456789" * 50_000
SHA256 = hashlib.sha256(CONTENT).hexdigest()


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("CALLGAUGE_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("CALLGAUGE_MIRROR", str(tmp_path / "mirror"))
    return tmp_path / "cache"


@pytest.fixture
def source(server):
    server.script(CONTENT)
    return Source("owner/repo/data/file.bin", SHA256, Download(f"{server.origin}/file.bin"))


def mirror(tmp_path, source, content):
    (copy := tmp_path / "mirror" / source.path).parent.mkdir(parents=True)
    copy.write_bytes(content)


def stored(cache):
    return [file.name for file in cache.rglob("*") if file.is_file() and file.suffix != ".lock"]


def test_a_file_is_downloaded_once(source, server):
    assert fetch(source).read_bytes() == fetch(source).read_bytes() == CONTENT
    assert len(server.seen) == 1


def test_the_mirror_comes_first(source, server, tmp_path):
    mirror(tmp_path, source, CONTENT)
    assert fetch(source).read_bytes() == CONTENT
    assert server.seen == []


def test_a_wrong_file_in_the_mirror_is_named(source, tmp_path, cache):
    mirror(tmp_path, source, b"other")
    with pytest.raises(InputError, match=r"mirror's .*file.bin is not the pinned file"):
        fetch(source)
    assert stored(cache) == []


@pytest.mark.parametrize(
    ("answer", "message"),
    [
        (CONTENT + b"!", "not the pinned file"),
        (Answer("", 404), "404.*CALLGAUGE_MIRROR.*owner/repo/data/file.bin"),
        (Answer(b"0123", headers={"content-length": 99, "connection": "close"}), "file.bin"),
        (None, "Cannot fetch"),
    ],
    ids=["changed", "absent", "cut short", "dropped"],
)
def test_a_bad_download_leaves_nothing_behind(source, server, cache, answer, message):
    server.script(answer)
    with pytest.raises(InputError, match=message):
        fetch(source)
    assert stored(cache) == []


def test_a_damaged_cache_heals(source):
    fetch(source).write_bytes(b"damaged")
    assert fetch(source).read_bytes() == CONTENT


def test_a_cache_that_cannot_be_written_is_explained(source, cache):
    cache.write_text("a file, not a folder")
    with pytest.raises(InputError, match="CALLGAUGE_CACHE"):
        fetch(source)


def test_processes_that_fetch_at_once_share_one_download(source, server, cache):
    server.answer = lambda seen: time.sleep(1) or CONTENT
    program = f"from callgauge.sources import *; print(len(fetch({source!r}).read_bytes()))"
    processes = [
        subprocess.Popen([sys.executable, "-c", program], stdout=subprocess.PIPE) for _ in range(3)
    ]
    assert [int(process.communicate(timeout=60)[0]) for process in processes] == [len(CONTENT)] * 3
    assert len(server.seen) == 1
    assert stored(cache) == ["file.bin"]


@pytest.fixture
def wheel(tmp_path):
    file = tmp_path / "some_data-1.0-py3-none-any.whl"
    with zipfile.ZipFile(file, "w") as archive:
        info = "some_data-1.0.dist-info"
        archive.writestr(f"{info}/METADATA", "Metadata-Version: 2.1\nName: some-data\nVersion: 1.0")
        archive.writestr(f"{info}/WHEEL", "Wheel-Version: 1.0\nTag: py3-none-any")
    digest = hashlib.sha256(file.read_bytes()).hexdigest()
    return Source(f"o/r/{file.name}", digest, Wheel("some-data==1.0"))


@pytest.fixture
def without_pip(monkeypatch, tmp_path):
    """As in an environment that uv made. No client may look beyond the test's folder."""
    monkeypatch.setitem(sys.modules, "pip", None)
    monkeypatch.setenv("PIP_NO_INDEX", "1")
    monkeypatch.setenv("PIP_FIND_LINKS", str(tmp_path))


@pytest.mark.slow
def test_a_wheel_comes_through_the_users_pip_settings(wheel, tmp_path, monkeypatch):
    monkeypatch.setenv("PIP_NO_INDEX", "1")
    monkeypatch.setenv("PIP_FIND_LINKS", str(tmp_path))
    assert fetch(wheel).name == "some_data-1.0-py3-none-any.whl"
    with pytest.raises(InputError, match=r"pip download some-data==2\.0` failed"):
        fetch(Source("o/r/other.whl", wheel.sha256, Wheel("some-data==2.0")))


@pytest.mark.slow
def test_without_pip_and_uv_another_pip_fetches_a_wheel(wheel, without_pip, monkeypatch):
    monkeypatch.setenv("UV", "no-such-program")
    assert fetch(wheel).is_file()


def test_without_pip_the_settings_of_uv_decide(wheel, without_pip, tmp_path, monkeypatch):
    monkeypatch.setenv("UV", pytest.importorskip("uv", reason="needs uv").find_uv_bin())
    monkeypatch.setenv("UV_CONFIG_FILE", str(settings := tmp_path / "uv.toml"))
    settings.write_text("no-index = true\nno-cache = true")
    with pytest.raises(InputError, match="uv pip compile"):
        fetch(wheel)
    monkeypatch.delenv("PIP_FIND_LINKS")
    monkeypatch.setenv("UV_FIND_LINKS", str(tmp_path))
    assert fetch(wheel).is_file()


def test_a_github_file_is_pinned_to_its_commit():
    source = github("owner/repo", "abc123", "data/a.json", SHA256)
    assert source.path == "owner/repo/data/a.json"
    assert source.origin.url == "https://raw.githubusercontent.com/owner/repo/abc123/data/a.json"


def test_a_silent_server_is_given_up_on(server):
    server.answer = lambda seen: server.closing.wait() and None
    with pytest.raises(InputError, match="timed out"):
        fetch(Source("owner/repo/file.bin", SHA256, Download(server.origin, patience=0.05)))


def digits(source, sha256=None):
    sha256 = sha256 or hashlib.sha256(b"012").hexdigest()
    return derived("owner/repo", "digits.txt", sha256, lambda: fetch(source).read_bytes()[:3])


def test_a_derived_source_is_made_from_others_and_verified(source):
    assert fetch(digits(source)).read_bytes() == b"012"
    with pytest.raises(InputError, match="not the pinned file"):
        fetch(digits(source, "0" * 64))


def test_a_mirror_needs_only_the_derived_file(source, server, tmp_path):
    server.script(Answer("Gone.", 404))
    with pytest.raises(InputError, match=r"404.*holds owner/repo/derived/digits\.txt"):
        fetch(digits(source))
    mirror(tmp_path, digits(source), b"012")
    assert fetch(digits(source)).read_bytes() == b"012"
    assert len(server.seen) == 1
