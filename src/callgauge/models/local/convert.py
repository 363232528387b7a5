"""From a Llama-shaped model in safetensors to GGUF, without torch."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import gguf
import numpy as np
from numpy.typing import NDArray

from callgauge.core.jsontext import Json

_Weights = NDArray[np.float32]


def to_gguf(folder: Path, target: Path, precision: str) -> None:
    """Convert SmolLM2 or a dense Granite 4. Their tokenizers' rules are assumed, so no other
    family will do.
    """
    config = _read(folder / "config.json")
    is_granite = config["model_type"].startswith("granite")
    writer = gguf.GGUFWriter(target, "granite" if is_granite else "llama")
    kind = gguf.GGMLQuantizationType[precision]
    writer.add_file_type(gguf.LlamaFileType[f"MOSTLY_{precision}"])
    _describe_shape(writer, config)
    if is_granite:
        _describe_scales(writer, config)
    _describe_tokenizer(writer, folder, config, "dbrx" if is_granite else "smollm")
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    for name, weights in _as_in_llama(_tensors(folder / "model.safetensors")):
        if ".q_proj." in name:
            weights = _interleave(weights, config["num_attention_heads"])
        elif ".k_proj." in name:
            weights = _interleave(weights, config["num_key_value_heads"])
        gguf_name = f"{names[name.removesuffix('.weight')]}.weight"
        if weights.ndim == 1:
            writer.add_tensor(gguf_name, weights)
        else:
            writer.add_tensor(gguf_name, gguf.quantize(weights, kind), raw_dtype=kind)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


def _describe_shape(writer: gguf.GGUFWriter, config: Json) -> None:
    inner = config.get("shared_intermediate_size") or config["intermediate_size"]
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_feed_forward_length(inner)
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_rope_freq_base(config["rope_theta"])


def _describe_scales(writer: gguf.GGUFWriter, config: Json) -> None:
    """Granite is Llama with four constant factors."""
    writer.add_attention_scale(config["attention_multiplier"])
    writer.add_embedding_scale(config["embedding_multiplier"])
    writer.add_residual_scale(config["residual_multiplier"])
    writer.add_logit_scale(config["logits_scaling"])


def _describe_tokenizer(writer: gguf.GGUFWriter, folder: Path, config: Json, rules: str) -> None:
    tokenizer = _read(folder / "tokenizer.json")
    vocabulary, merges = tokenizer["model"]["vocab"], tokenizer["model"]["merges"]
    tokens = sorted(vocabulary, key=vocabulary.get)
    kinds = {token["content"]: _kind(token) for token in tokenizer["added_tokens"]}
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre(rules)
    writer.add_token_list(tokens)
    writer.add_token_types([kinds.get(token, gguf.TokenType.NORMAL) for token in tokens])
    writer.add_token_merges([one if isinstance(one, str) else " ".join(one) for one in merges])
    writer.add_bos_token_id(config["bos_token_id"])
    writer.add_eos_token_id(config["eos_token_id"])
    writer.add_add_bos_token(False)
    inline = _read(folder / "tokenizer_config.json").get("chat_template")
    writer.add_chat_template(inline or (folder / "chat_template.jinja").read_text("utf-8"))


def _kind(added: Json) -> gguf.TokenType:
    """The server leaves control tokens out of a reply, which `<tool_call>` must stay in."""
    is_control = added["special"] or added["content"].startswith("<|")
    return gguf.TokenType.CONTROL if is_control else gguf.TokenType.USER_DEFINED


def _as_in_llama(tensors: Iterator[tuple[str, _Weights]]) -> Iterator[tuple[str, _Weights]]:
    """Granite has names of its own for the feed-forward layers, and keeps two in one tensor."""
    for name, weights in tensors:
        if "shared_mlp.input_linear" in name:
            for part, half in zip(("gate", "up"), np.split(weights, 2), strict=True):
                yield name.replace("shared_mlp.input_linear", f"mlp.{part}_proj"), half
        else:
            yield name.replace("shared_mlp.output_linear", "mlp.down_proj"), weights


def _tensors(file: Path) -> Iterator[tuple[str, _Weights]]:
    """Read by hand, because the safetensors library cannot give bf16 to NumPy."""
    data = np.memmap(file, np.uint8, mode="r")
    start = 8 + int.from_bytes(data[:8].tobytes(), "little")
    index = json.loads(data[8:start].tobytes())
    index.pop("__metadata__", None)
    for name, entry in index.items():
        if entry["dtype"] != "BF16":
            raise ValueError(f"{name} is {entry['dtype']}, and only BF16 can be converted")
        first, last = entry["data_offsets"]
        halves = np.asarray(data[start + first : start + last]).view("<u2")
        yield name, (halves.astype(np.uint32) << 16).view(np.float32).reshape(entry["shape"])


def _interleave(weights: _Weights, heads: int) -> _Weights:
    """llama.cpp rotates neighbouring rows together, where transformers pairs a head's halves."""
    return weights.reshape(heads, 2, -1, weights.shape[1]).swapaxes(1, 2).reshape(weights.shape)


def _read(file: Path) -> Any:
    return json.loads(file.read_bytes())
