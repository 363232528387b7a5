"""Files of a model on huggingface.co."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from callgauge.core.errors import InputError
from callgauge.core.text import shorten


def optional_file(repository: str, name: str) -> Path | None:
    from huggingface_hub import hf_hub_download, try_to_load_from_cache
    from huggingface_hub.errors import EntryNotFoundError, LocalEntryNotFoundError

    with explaining(repository):
        try:
            return Path(hf_hub_download(repository, name))
        except LocalEntryNotFoundError:
            # Offline, the cache also knows the files that the repository was found to lack.
            if try_to_load_from_cache(repository, name) is None:
                raise
        except EntryNotFoundError:
            pass
    return None


@contextmanager
def explaining(repository: str) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except Exception as error:  # The hub's client lets its HTTP library's errors through.
        cause = shorten(" ".join(str(error).split()))
        raise InputError(
            f"Cannot fetch {repository} from huggingface.co ({cause}). "
            "Check the name and the network. A private or gated model needs HF_TOKEN."
        ) from error
