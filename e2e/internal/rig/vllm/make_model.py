"""make_model.py FOLDER chatml|mistral: write a model's folder that has a tokenizer and no weights.

Both tokenizers come from the one that the package mistral_common holds, so nothing is downloaded.
"""

# mypy: disable-error-code="import-not-found, import-untyped"

import base64
import importlib.util
import json
import shutil
import sys
from pathlib import Path

from tokenizers import Tokenizer, decoders, models, pre_tokenizers

COMMON_TOKENS = 30_000  # enough for English to take as many tokens as with a real model
END_OF_TURN = "<|im_end|>"


def tekken() -> Path:
    package = importlib.util.find_spec("mistral_common")  # importing it would take seconds
    if package is None or package.origin is None:
        sys.exit("mistral_common is not installed")
    return Path(package.origin).parent / "data" / "tekken_240911.json"


def byte_alphabet() -> dict[int, str]:
    """Return the characters in which a byte-level vocabulary spells bytes."""
    alphabet = set(pre_tokenizers.ByteLevel.alphabet())
    stand_ins = iter(sorted(c for c in alphabet if ord(c) > 255))
    return {byte: chr(byte) if chr(byte) in alphabet else next(stand_ins) for byte in range(256)}


def write_chatml(folder: Path) -> tuple[int, int]:
    """Write a tokenizer with Qwen's markers, and return its size and its end token."""
    alphabet, entries = byte_alphabet(), json.loads(tekken().read_text())["vocab"][:COMMON_TOKENS]
    words = ["".join(alphabet[byte] for byte in base64.b64decode(entry["token_bytes"])) for entry in entries]
    ranks = {word: rank for rank, word in enumerate(words)}
    splits = ((word[:at], word[at:]) for word in words for at in range(1, len(word)))
    tokenizer = Tokenizer(models.BPE(ranks, [(a, b) for a, b in splits if a in ranks and b in ranks]))
    tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    tokenizer.decoder = decoders.ByteLevel()
    tokenizer.add_special_tokens(["<|im_start|>", END_OF_TURN, "<|tool_call>", "<tool_call|>", '<|"|>'])
    tokenizer.add_tokens(["<think>", "</think>", "<tool_call>", "</tool_call>"])
    tokenizer.save(str(folder / "tokenizer.json"))
    settings = {"tokenizer_class": "PreTrainedTokenizerFast", "eos_token": END_OF_TURN}
    (folder / "tokenizer_config.json").write_text(json.dumps(settings))
    return tokenizer.get_vocab_size(), tokenizer.token_to_id(END_OF_TURN)


def write_mistral(folder: Path) -> tuple[int, int]:
    shutil.copy(tekken(), folder / "tekken.json")
    return 131072, 2


def main() -> None:
    folder, kind = Path(sys.argv[1]), sys.argv[2]
    size, end = {"chatml": write_chatml, "mistral": write_mistral}[kind](folder)
    config = {
        "architectures": ["LlamaForCausalLM"],
        "model_type": "llama",
        "hidden_size": 64,
        "num_attention_heads": 1,
        "num_hidden_layers": 1,
        "max_position_embeddings": 8192,
        "vocab_size": size,
        "eos_token_id": end,
    }
    (folder / "config.json").write_text(json.dumps(config))


if __name__ == "__main__":
    main()
