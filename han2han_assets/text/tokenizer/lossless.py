"""Says which texts are sure to survive a tokenizer's round trip, so that only the others need encoding.

The argument, for a tokenizer built only of the components listed here. Take a text of `STABLE` characters with single
inner spaces and no added or byte token spelled out in it. Such characters never interact in a normalizer, so it treats
each as it does in a probe. The pre-tokenizers only cut. The model loses nothing if each character has a piece of its
own or falls back to bytes, whatever longer pieces it prefers. The decoders join the pieces and undo the space marker.
So the text survives if each of its characters does.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import Any
from unicodedata import is_normalized

import polars as pl

from han2han_assets.korean.scripts import STABLE

Spec = dict[str, Any]

_SPACE_MARKER = "▁"
_SPACE_PATTERNS = (" ", _SPACE_MARKER, " {2,}", " +", r"\s+")
_HARMLESS = {
    "normalizer": {"NFC", "NFKC", "Precompiled", "Strip"},
    "pre_tokenizer": {"ByteLevel", "Digits", "Metaspace", "WhitespaceSplit"},
    "decoder": {"ByteFallback", "ByteLevel", "Fuse", "Metaspace"},
}
_PROBE_CHARACTERS = 128


@dataclass(frozen=True)
class Shortcut:
    doubtful: str  # a pattern that matches every text that might not survive
    added: str | None  # the added tokens' characters, if the tokenizer applies NFKC

    def never_comes_back(self, found: str) -> bool:
        """Whether this is a character that NFKC replaces everywhere, which only an added token could bring back."""
        return (
            self.added is not None and len(found) == 1 and found not in self.added and not is_normalized("NFKC", found)
        )


def shortcut_for(spec: Spec, survive: Callable[[Sequence[str]], list[bool]]) -> Shortcut | None:
    """None if the argument does not cover the tokenizer."""
    if not _is_covered(spec) or not all(survive(["가 가 a 1 . 가", "a", "1 a"])):
        return None
    added = [token["content"] for token in spec.get("added_tokens", ())]
    candidates = re.findall(f"[{STABLE}]", "".join(map(chr, range(0x21, 0xD7A4))))
    if not _encodes_any_byte(spec):
        pieces = set(_pieces(spec["model"]))
        candidates = [character for character in candidates if character in pieces]
    safe = _surviving(candidates, survive)
    spelled_out = sorted({pl.escape_regex(token[:3]) for token in [*added, "<0x"]})
    doubtful = "|".join([f"[^ {_ranges(safe)}]", "^ ", " $", "  ", *spelled_out])
    # With every byte to fall back on, a character that fails alone fails because it is normalised.
    applies_nfkc = "NFKC" in _types(spec, "normalizer") and _encodes_any_byte(spec)
    return Shortcut(doubtful, "".join(added) if applies_nfkc else None)


def _is_covered(spec: Spec) -> bool:
    model = spec["model"]
    kind = model.get("type") or ("BPE" if "merges" in model else "Unigram" if "unk_id" in model else None)
    if kind not in ("Unigram", "BPE") or model.get("continuing_subword_prefix") or model.get("end_of_word_suffix"):
        return False
    if any(token.get("normalized") and not token["content"].startswith("<") for token in spec.get("added_tokens", ())):
        return False
    # The Metaspace decoder drops every marker of the first piece, not just a leading one.
    if "Metaspace" in _types(spec, "decoder") and any(_SPACE_MARKER in piece[1:] for piece in _pieces(model)):
        return False
    # Before `Fuse`, `Strip` would eat the spaces between pieces.
    decoders = _types(spec, "decoder")
    if "Strip" in decoders and "Fuse" not in decoders[: decoders.index("Strip")]:
        return False
    parts = [(role, part) for role in _HARMLESS for part in _components(spec.get(role))]
    return bool(spec.get("decoder")) and all(_is_harmless(role, part) for role, part in parts)


def _is_harmless(role: str, part: Spec) -> bool:
    match part["type"]:
        case "Replace":
            return next(iter(part["pattern"].values())) in _SPACE_PATTERNS and part["content"] in (" ", _SPACE_MARKER)
        case "Prepend":
            return bool(part["prepend"] == _SPACE_MARKER)
        case "Split":
            return bool(part["behavior"] != "Removed")
        case "Strip" if role == "decoder":
            return bool(part["content"] == " ")
        case kind:
            return kind in _HARMLESS[role]


def _encodes_any_byte(spec: Spec) -> bool:
    pieces = set(_pieces(spec["model"]))
    if "ByteLevel" in _types(spec, "pre_tokenizer"):
        return True  # the probes find any byte that the vocabulary lacks
    return bool(spec["model"].get("byte_fallback")) and all(f"<0x{byte:02X}>" in pieces for byte in range(256))


def _surviving(characters: list[str], survive: Callable[[Sequence[str]], list[bool]]) -> list[str]:
    """Probes many characters at once, and singly those of a probe that fails."""
    groups = [characters[start : start + _PROBE_CHARACTERS] for start in range(0, len(characters), _PROBE_CHARACTERS)]
    passed = survive(["".join(group) for group in groups])
    unsure = [character for group, good in zip(groups, passed, strict=True) if not good for character in group]
    alone = survive([f"{character * 17} {character}" for character in unsure])
    lost = {character for character, good in zip(unsure, alone, strict=True) if not good}
    return [character for character in characters if character not in lost]


def _ranges(characters: list[str]) -> str:
    runs = groupby(enumerate(map(ord, characters)), lambda pair: pair[1] - pair[0])
    ends = ([code for _, code in run] for _, run in runs)
    return "".join(f"\\u{codes[0]:04x}-\\u{codes[-1]:04x}" for codes in ends)


def _pieces(model: Spec) -> Iterator[str]:
    return (entry if isinstance(entry, str) else entry[0] for entry in model["vocab"])


def _types(spec: Spec, role: str) -> list[str]:
    return [part["type"] for part in _components(spec.get(role))]


def _components(component: Spec | None) -> Iterator[Spec]:
    if component and component["type"] == "Sequence":
        for inner in next(value for value in component.values() if isinstance(value, list)):
            yield from _components(inner)
    elif component:
        yield component
