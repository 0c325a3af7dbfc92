"""Parsers for the three upstream dictionaries."""

import bz2
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np

from han2han_assets.korean.reading.script import HANJA

_PAIR = re.compile(f"({HANJA}+):([가-힣]+)")
_NOUN_TAGS = ("NNG", "XR", "MAG", "NR")
_UNTRAINED_COST = 2639  # of a noun that MeCab's training text lacks


class Entry(NamedTuple):
    word: str
    reading: str


class Unihan(NamedTuple):
    readings: dict[str, list[str]]  # those taught in schools first, then those allowed in names
    variants: dict[str, list[str]]


class Mecab(NamedTuple):
    entries: list[Entry]
    nouns: dict[str, int]  # Hangul words with MeCab's cost, which is lower for commoner ones
    people: set[str]
    places: set[str]

    def familiarity(self, reading: str) -> float:
        """From 0 for no noun, through 1 for one that MeCab only lists, to 5 for one that it has met often."""
        return 1 + min(abs(self.nouns[reading] - _UNTRAINED_COST) / 400, 4) if reading in self.nouns else 0


def read_libhangul(path: Path) -> list[Entry]:
    rows = (line.split(":") for line in path.read_text("utf-8").splitlines() if not line.startswith("#"))
    return [Entry(row[1], row[0]) for row in rows if len(row) > 1 and _is_entry(row[1], row[0])]


def read_unihan(folder: Path) -> Unihan:
    readings, variants = {}, defaultdict(list)
    for character, field, value in _unihan_rows(folder, "Readings", "Variants", "OtherMappings"):
        if field == "kHangul":
            items = sorted(value.split(), key=lambda item: ("E" not in item, "N" not in item))
            readings[character] = [item[0] for item in items]
        elif field in ("kZVariant", "kSemanticVariant", "kTraditionalVariant", "kJinmeiyoKanji", "kJoyoKanji"):
            for code in re.findall(r"U\+([0-9A-F]+)", value):
                other = chr(int(code, 16))
                variants[character].append(other)
                variants[other].append(character)
    return Unihan(readings, dict(variants))


def read_mecab(path: Path) -> Mecab:
    mecab = Mecab([], {}, set(), set())
    for surface, cost, (tag, kind, _, reading, *_) in _mecab_rows(path):
        if _is_entry(surface, reading):
            mecab.entries.append(Entry(unicodedata.normalize("NFC", surface), reading))
        elif tag in _NOUN_TAGS:
            mecab.nouns[surface] = min(cost, mecab.nouns.get(surface, cost))
        elif tag == "NNP":
            (mecab.people if kind == "인명" else mecab.places).add(surface)
    return mecab


def _is_entry(word: str, reading: str) -> bool:
    return len(word) == len(reading) and _PAIR.fullmatch(f"{word}:{reading}") is not None


def _unihan_rows(folder: Path, *names: str) -> Iterator[tuple[str, str, str]]:
    for name in names:
        with bz2.open(folder / f"Unihan_{name}.txt.bz2", "rt", encoding="utf-8") as lines:
            for line in lines:
                if line.startswith("U+"):
                    code, field, value = line.rstrip().split("\t")
                    yield chr(int(code[2:], 16)), field, value


def _mecab_rows(path: Path) -> Iterator[tuple[str, int, list[str]]]:
    """Walk a compiled sys.dic: a 72-byte header, a double-array trie of UTF-8 keys, tokens, then their features."""
    data = path.read_bytes()
    trie_size, tokens_size = np.frombuffer(data, "<u4", 2, 24).tolist()
    base, check = np.frombuffer(data, "<i4", trie_size // 4, 72).reshape(-1, 2).T.tolist()
    token = np.dtype([("ids", "<u2", 3), ("cost", "<i2"), ("feature", "<u4"), ("compound", "<u4")])
    tokens = np.frombuffer(data, token, tokens_size // token.itemsize, 72 + trie_size)[["cost", "feature"]].tolist()
    features = data[72 + trie_size + tokens_size :]
    owner = {children: node for node, children in enumerate(base) if children > 0}
    for leaf in (node for node, value in enumerate(base) if value < 0):
        key, node = bytearray(), owner[leaf]
        while node:
            key.append(node - check[node] - 1)
            node = owner[check[node]]
        first, count = divmod(-base[leaf] - 1, 256)
        for cost, start in tokens[first : first + count]:
            yield key[::-1].decode(), cost, features[start : features.index(0, start)].decode().split(",")
