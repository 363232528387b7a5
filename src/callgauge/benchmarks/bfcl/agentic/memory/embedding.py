"""`all-MiniLM-L6-v2` (Reimers and others; Apache-2.0) on ONNX Runtime, and so without torch."""

import functools
import threading
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime  # type: ignore[import-untyped]
from msgspec import Struct
from numpy.typing import NDArray
from tokenizers import CompiledTokenizer, Tokenizer, Truncation

from callgauge.core.errors import CallgaugeError
from callgauge.sources import Source, fetch

REPOSITORY = "Xenova/all-MiniLM-L6-v2"
REVISION = "751bff37182d3f1213fa05d7196b954e230abad9"
MAX_TOKENS = 256
"""Where sentence-transformers cuts a text for this model."""


class _HubFile(Struct, frozen=True):
    path: str

    def save(self, target: Path) -> None:
        from huggingface_hub import hf_hub_download

        try:
            file = hf_hub_download(
                REPOSITORY, self.path, revision=REVISION, local_dir=target.parent
            )
        except Exception as error:  # Its HTTP client has errors of its own.
            raise OSError(f"the download from {REPOSITORY} failed ({error!r})") from error
        Path(file).replace(target)


def _source(path: str, sha256: str) -> Source:
    return Source(f"{REPOSITORY}/{path}", sha256, _HubFile(path))


WEIGHTS = _source(
    "onnx/model.onnx", "759c3cd2b7fe7e93933ad23c4c9181b7396442a2ed746ec7c1d46192c469c46e"
)
TOKENIZER = _source(
    "tokenizer.json", "da0e79933b9ed51798a3ae27893d3c5fa4a201126cef75586296df9b4d2c62a0"
)

_ONE_AT_A_TIME = threading.Lock()


def similarities(query: str, texts: list[str]) -> list[float]:
    """The cosine of the query with each text."""
    try:
        with _ONE_AT_A_TIME:
            return [float(_embed(text) @ _embed(query)) for text in texts]
    except CallgaugeError:
        raise
    except Exception as error:  # Any other would be shown to the agent as its own mistake.
        raise CallgaugeError(f"The embedding model failed: {error!r}") from error


@functools.lru_cache(maxsize=2048)
def _embed(text: str) -> NDArray[np.float32]:
    tokenizer, session = _load()
    ids = np.array([tokenizer.encode(text.encode(errors="replace").decode()).ids], dtype=np.int64)
    inputs = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": ids * 0}
    mean: NDArray[np.float32] = session.run(None, inputs)[0][0].mean(axis=0)
    return mean / np.float32(np.linalg.norm(mean))


@functools.cache
def _load() -> tuple[CompiledTokenizer, Any]:
    tokenizer = Tokenizer.from_file(str(fetch(TOKENIZER)))
    tokenizer.padding, tokenizer.truncation = None, Truncation(MAX_TOKENS)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1  # The texts are short, and idle threads would spin.
    return tokenizer.compile(), onnxruntime.InferenceSession(str(fetch(WEIGHTS)), options)
