"""Files of a model on huggingface.co."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from callgauge.core.errors import InputError
from callgauge.core.text import shorten


def files_of(repository: str) -> list[str]:
    from huggingface_hub import list_repo_files, scan_cache_dir

    with _explaining(repository):
        try:
            return list_repo_files(repository)
        except Exception:  # Offline, what was fetched before will do.
            with suppress(Exception):
                for known in scan_cache_dir().repos:
                    if known.repo_id == repository:
                        folder = known.refs["main"].snapshot_path
                        return [file.relative_to(folder).as_posix() for file in folder.rglob("*.*")]
            raise


def download(repository: str, name: str, revision: str | None = None) -> Path:
    from huggingface_hub import hf_hub_download

    with _explaining(repository):
        return Path(hf_hub_download(repository, name, revision=revision))


@contextmanager
def _explaining(repository: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # The hub's client lets its HTTP library's errors through.
        cause = shorten(" ".join(str(error).split()))
        raise InputError(
            f"Cannot fetch {repository} from huggingface.co ({cause}). "
            "Check the name and the network. A private or gated model needs HF_TOKEN."
        ) from error
