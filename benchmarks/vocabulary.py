"""The words of the synthetic twin, and a tokenizer that fits them."""

import json
import lzma
import math
import os
import random
import re
from collections import Counter
from itertools import accumulate
from pathlib import Path
from typing import Any

HANJA = re.compile("[\u4e00-\u9fff]")
HANGUL = re.compile("[가-힣]")

_MADE_UP_WORDS = 600_000


def magazines() -> Path | None:
    folder = os.environ.get("HAN2HAN_TEST_DATA")
    return Path(folder, "okhc/magazines.jsonl.xz") if folder else None


def word_counts() -> Counter[str]:
    """Of the real magazines if HAN2HAN_TEST_DATA names them, and otherwise made up."""
    if not (path := magazines()):
        return _made_up()
    plain = re.compile("[가-힣\u4e00-\u9fff]{1,12}").fullmatch
    with lzma.open(path) as lines:
        return Counter(word for line in lines for word in json.loads(line)["text"].split() if plain(word))


def _made_up() -> Counter[str]:
    """Hanja stems, Hangul words and stems with endings. Letters and words have Zipf's frequencies."""
    rng = random.Random(0)
    common = [bytes([row, cell]).decode("euc_kr", "ignore") for row in range(0xB0, 0xFE) for cell in range(0xA1, 0xFF)]

    def parts(script: re.Pattern[str], skew: float, size_weights: list[int]) -> list[str]:
        letters = list(filter(script.fullmatch, common))
        rng.shuffle(letters)
        weights = list(accumulate((rank + 10) ** -skew for rank in range(len(letters))))
        sizes = rng.choices(range(1, len(size_weights) + 1), size_weights, k=_MADE_UP_WORDS)
        return ["".join(rng.choices(letters, cum_weights=weights, k=size)) for size in sizes]

    words: Counter[str] = Counter()
    pairs = zip(parts(HANJA, 1.1, [15, 60, 12, 10, 3]), parts(HANGUL, 1.6, [30, 35, 22, 10, 3]), strict=True)
    for rank, (stem, ending) in enumerate(pairs):
        [word] = rng.choices([stem, ending, stem + ending], [12, 46, 42])
        words[word] += 1 + 200_000 // (rank + 20)
    return words


def tokenizer(words: Counter[str]) -> dict[str, Any]:
    """A Unigram tokenizer.json shaped like Han2Han's: NFKC, squeezed spaces, byte fallback."""
    pieces: Counter[str] = Counter()
    for word, count in words.items():
        marked = "▁" + word
        for size in (1, 2, 3):
            for start in range(len(marked) - size + 1):
                pieces[marked[start : start + size]] += count
    total = pieces.total()
    special = ["<pad>", "<unk>", "<s>", "</s>"]
    vocab = [(token, 0.0) for token in special + [f"<0x{byte:02X}>" for byte in range(256)]]
    vocab += [(piece, math.log(count / total)) for piece, count in pieces.most_common(38_000)]
    flags = {"single_word": False, "lstrip": False, "rstrip": False, "normalized": False, "special": True}
    return {
        "version": "1.0", "truncation": None, "padding": None, "post_processor": None,
        "added_tokens": [{"id": number, "content": token, **flags} for number, token in enumerate(special)],
        "normalizer": {"type": "Sequence", "normalizers": [
            {"type": "NFKC"}, {"type": "Replace", "pattern": {"Regex": " {2,}"}, "content": " "},
            {"type": "Strip", "strip_left": True, "strip_right": True}]},
        "pre_tokenizer": {"type": "Metaspace", "replacement": "▁", "prepend_scheme": "always", "split": False},
        "decoder": {"type": "Sequence", "decoders": [
            {"type": "Replace", "pattern": {"String": "▁"}, "content": " "}, {"type": "ByteFallback"},
            {"type": "Fuse"}, {"type": "Strip", "content": " ", "start": 4096, "stop": 0}]},
        "model": {"type": "Unigram", "unk_id": 1, "byte_fallback": True, "vocab": vocab},
    }  # fmt: skip
