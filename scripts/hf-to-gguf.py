#!/usr/bin/env python3
"""Convert the small instruction-tuned models behind the docs' figures to quantized GGUF files.

Each file keeps its publisher's chat template. Only dense models with Llama's layout and a
byte-pair tokenizer are handled; for any other, use llama.cpp's convert_hf_to_gguf.py.

    pip install -r scripts/requirements.txt
    scripts/hf-to-gguf.py models smollm2-135m granite-4.0-350m
"""

from __future__ import annotations

import argparse
import json
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import gguf
import ml_dtypes  # noqa: F401  (teaches numpy bfloat16, in which the weights are stored)
import numpy as np
from huggingface_hub import snapshot_download
from numpy.typing import NDArray
from safetensors import safe_open

Config = dict[str, Any]
Weights = NDArray[np.float32]


@dataclass(frozen=True)
class Model:
    repository: str
    architecture: gguf.MODEL_ARCH
    pretokenizer: str  # llama.cpp's name for the tokenizer's splitting rules
    quantization: str = "Q8_0"


MODELS = {
    "smollm2-135m": Model("HuggingFaceTB/SmolLM2-135M-Instruct", gguf.MODEL_ARCH.LLAMA, "smollm"),
    "smollm2-360m": Model("HuggingFaceTB/SmolLM2-360M-Instruct", gguf.MODEL_ARCH.LLAMA, "smollm"),
    "smollm2-1.7b": Model("HuggingFaceTB/SmolLM2-1.7B-Instruct", gguf.MODEL_ARCH.LLAMA, "smollm"),
    "granite-4.0-350m": Model("ibm-granite/granite-4.0-350m", gguf.MODEL_ARCH.GRANITE, "dbrx"),
    "smollm3-3b": Model("HuggingFaceTB/SmolLM3-3B", gguf.MODEL_ARCH.SMOLLM3, "smaug-bpe", "Q4_0"),
    "granite-3.3-2b": Model("ibm-granite/granite-3.3-2b-instruct", gguf.MODEL_ARCH.GRANITE, "refact", "Q4_0"),
}


def add_shape(writer: gguf.GGUFWriter, model: Model, config: Config) -> None:
    writer.add_file_type(gguf.LlamaFileType[f"MOSTLY_{model.quantization}"])
    writer.add_quantization_version(gguf.GGML_QUANT_VERSION)
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_rope_dimension_count(config["hidden_size"] // config["num_attention_heads"])
    writer.add_rope_freq_base(config["rope_theta"])
    writer.add_vocab_size(config["vocab_size"])
    if model.architecture == gguf.MODEL_ARCH.GRANITE:
        writer.add_attention_scale(config["attention_multiplier"])
        writer.add_embedding_scale(config["embedding_multiplier"])
        writer.add_residual_scale(config["residual_multiplier"])
        writer.add_logit_scale(config["logits_scaling"])


def added_token_type(token: Config) -> gguf.TokenType:
    """Classify as llama.cpp's converter does, since the type decides whether a server strips the token."""
    text = token["content"]
    if token["special"] or (text.startswith("<|") and text.endswith("|>")):
        return gguf.TokenType.CONTROL
    return gguf.TokenType.USER_DEFINED


def add_tokenizer(writer: gguf.GGUFWriter, model: Model, folder: Path, size: int) -> None:
    tokenizer = json.loads((folder / "tokenizer.json").read_text(encoding="utf-8"))
    tokens = [f"[PAD{number}]" for number in range(size)]
    types = [gguf.TokenType.UNUSED] * size
    for text, number in tokenizer["model"]["vocab"].items():
        tokens[number], types[number] = text, gguf.TokenType.NORMAL
    for added in tokenizer["added_tokens"]:
        tokens[added["id"]], types[added["id"]] = added["content"], added_token_type(added)
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre(model.pretokenizer)
    writer.add_token_list(tokens)
    writer.add_token_types(types)
    gguf.SpecialVocab(folder, load_merges=True).add_to_gguf(writer, quiet=True)


def interleave_rotary(weights: Weights, heads: int) -> Weights:
    """Reorder each head's rows from two halves to the adjacent pairs that llama.cpp rotates."""
    return weights.reshape(heads, 2, -1, weights.shape[1]).swapaxes(1, 2).reshape(weights.shape)


def read_tensors(folder: Path, config: Config) -> Iterator[tuple[str, Weights]]:
    """Yield the weights under Llama's names and in llama.cpp's layout."""
    for path in sorted(folder.glob("*.safetensors")):
        with safe_open(path, framework="numpy") as file:
            for name in file.keys():  # noqa: SIM118  (not a dict)
                weights = file.get_tensor(name).astype(np.float32)
                if "q_proj" in name:
                    yield name, interleave_rotary(weights, config["num_attention_heads"])
                elif "k_proj" in name:
                    yield name, interleave_rotary(weights, config["num_key_value_heads"])
                elif "shared_mlp.input_linear" in name:
                    gate, up = np.split(weights, 2)
                    yield name.replace("shared_mlp.input_linear", "mlp.gate_proj"), gate
                    yield name.replace("shared_mlp.input_linear", "mlp.up_proj"), up
                else:
                    yield name.replace("shared_mlp.output_linear", "mlp.down_proj"), weights


def convert(model: Model, out: Path) -> None:
    patterns = ["config.json", "tokenizer*.json", "chat_template.jinja", "model*.safetensors"]
    folder = Path(snapshot_download(model.repository, allow_patterns=patterns))
    config = json.loads((folder / "config.json").read_text(encoding="utf-8"))
    writer = gguf.GGUFWriter(out, gguf.MODEL_ARCH_NAMES[model.architecture])
    writer.add_name(model.repository)
    add_shape(writer, model, config)
    add_tokenizer(writer, model, folder, config["vocab_size"])
    names = gguf.get_tensor_name_map(model.architecture, config["num_hidden_layers"])
    for name, weights in read_tensors(folder, config):
        renamed = names.get_name(name, try_suffixes=(".weight",))
        if renamed is None:
            raise ValueError(f"{model.repository}: GGUF has no place for the tensor {name}")
        kind = gguf.GGMLQuantizationType[model.quantization if weights.ndim == 2 else "F32"]
        writer.add_tensor(renamed, gguf.quantize(weights, kind), raw_dtype=kind)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path, help="where to write NAME.gguf")
    parser.add_argument("names", nargs="+", choices=MODELS, metavar="NAME", help=", ".join(MODELS))
    args = parser.parse_args()
    args.folder.mkdir(parents=True, exist_ok=True)
    for name in args.names:
        out = args.folder / f"{name}.gguf"
        convert(MODELS[name], out)
        print(out)


if __name__ == "__main__":
    main()
