"""Measure the masker on cases that others labelled: python benchmarks/pii.py CASES

CASES is a JSON Lines file with `text`, `kind`, `must_mask` and `must_keep`. docs/personal-data.md describes it.
The PyPI packages `ko-pii` and `phonenumbers` are measured too if they are installed.
"""

import argparse
import hashlib
import importlib
import importlib.util
import json
import re
from collections import defaultdict
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import polars as pl

from han2han_assets.text import pii

Case = dict[str, Any]
Masker = Callable[[str], str]
LOOK_ALIKES = "look-alikes"


def is_held_out(case: Case) -> bool:
    return int(hashlib.sha256(case["text"].encode()).hexdigest(), 16) % 3 == 0


def ours(text: str) -> str:
    return pii.mask(pl.Series([text]), set(pii.KINDS) - {"ip"}).item()


def blanked(text: str, spans: Iterable[tuple[int, int]]) -> str:
    for start, end in spans:
        text = text[:start] + "█" * (end - start) + text[end:]
    return text


def ko_pii(text: str) -> str:
    """Mask with ko-pii's detectors for the kinds that we mask."""
    labels = ["EMAIL", "PHONE", "FAX", "CARD", "RRN", "FRN", "ACCOUNT", "PASSPORT", "DRIVER_LICENSE"]
    finds = importlib.import_module("ko_pii").detect_all(text, include=labels)
    return blanked(text, ((found.start, found.end) for found in finds))


def phonenumbers(text: str) -> str:
    """Mask what libphonenumber takes for a valid Korean, American or international number."""
    matcher = importlib.import_module("phonenumbers").PhoneNumberMatcher
    return blanked(text, ((found.start, found.end) for region in ("KR", "US") for found in matcher(text, region)))


def is_gone(value: str, text: str, masked: str) -> bool:
    """Return whether the value is masked whole: neither of its ends is left beside its neighbours in the text."""
    if "@" not in value:
        value = re.sub(r"^\D+|\D+$", "", value)  # some values include their label, such as FAX
    before, _, after = text.partition(value)
    ends = (before[-8:] + value[:2], value[-2:] + after[:8])
    return value not in masked and all(masked.count(end) < text.count(end) for end in ends)


def outcomes(cases: Iterable[Case], masker: Masker) -> dict[str, list[bool]]:
    """Return, for the values of each kind and for the look-alikes, whether each is masked."""
    result = defaultdict(list)
    for case in cases:
        text, masked = case["text"], masker(case["text"])
        result[case["kind"]] += [is_gone(value, text, masked) for value in case["must_mask"]]
        result[LOOK_ALIKES] += [value not in masked for value in case["must_keep"]]
    return {kind: flags for kind, flags in sorted(result.items()) if flags}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", type=Path)
    cases = [json.loads(line) for line in parser.parse_args().cases.read_text("utf-8").splitlines()]
    peers = {peer.__name__: peer for peer in (ko_pii, phonenumbers) if importlib.util.find_spec(peer.__name__)}
    maskers = {"ours": ours} | peers
    print("| part | kind | values |", " | ".join(maskers), "|")
    for part, held_out in (("fitted", False), ("held out", True)):
        chosen = [case for case in cases if is_held_out(case) == held_out]
        results = [outcomes(chosen, masker) for masker in maskers.values()]
        for kind, flags in results[0].items():
            shares = (f"{sum(result[kind]) / len(flags):.1%} ({sum(result[kind])})" for result in results)
            print(f"| {part} | {kind} | {len(flags)} |", " | ".join(shares), "|")


if __name__ == "__main__":
    main()
