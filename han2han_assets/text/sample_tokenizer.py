"""Tiny real tokenizers for the offline sample."""

import json
from collections.abc import Iterable
from pathlib import Path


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
