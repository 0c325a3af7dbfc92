"""Tiny real tokenizers for the offline sample."""

import json
from collections.abc import Iterable
from pathlib import Path

IGNORED = "〰"


def write_unigram(path: Path, characters: Iterable[str]) -> None:
    """One piece for each character, after NFKC and squeezed spaces, as in Han2Han's tokenizer."""
    pieces = ["<unk>", "▁", *sorted(set(characters) - {" ", "\n"})]
    spaces = {"type": "Metaspace", "replacement": "▁", "prepend_scheme": "always", "split": True}
    squeeze = {"type": "Replace", "pattern": {"Regex": " {2,}"}, "content": " "}
    definition = {
        "version": "1.0",
        "added_tokens": [],
        "normalizer": {"type": "Sequence", "normalizers": [{"type": "NFKC"}, squeeze]},
        "pre_tokenizer": spaces,
        "decoder": spaces,
        "model": {"type": "Unigram", "unk_id": 0, "vocab": [[piece, -1.0] for piece in pieces]},
    }
    path.write_text(json.dumps(definition, ensure_ascii=False), encoding="utf-8")


def write_byte_level(path: Path, special: Iterable[str] = ()) -> None:
    """One token for each byte, like a byte-level BPE without merges. It ignores `IGNORED`, so a text can have none."""
    visible = [*range(0x21, 0x7F), *range(0xA1, 0xAD), *range(0xAE, 0x100)]
    alphabet = [*map(chr, visible), *(chr(0x100 + index) for index in range(256 - len(visible)))]
    flags = dict.fromkeys(("single_word", "lstrip", "rstrip", "normalized"), False) | {"special": True}
    bytes_ = {"type": "ByteLevel", "add_prefix_space": False, "trim_offsets": True, "use_regex": True}
    definition = {
        "version": "1.0",
        "added_tokens": [{"id": index, "content": token, **flags} for index, token in enumerate(special, 256)],
        "normalizer": {"type": "Replace", "pattern": {"Regex": f"{IGNORED}\\s*"}, "content": ""},
        "pre_tokenizer": bytes_,
        "decoder": bytes_,
        "model": {"type": "BPE", "vocab": {piece: index for index, piece in enumerate(alphabet)}, "merges": []},
    }
    path.write_text(json.dumps(definition, ensure_ascii=False), encoding="utf-8")
