"""Rebuild the dictionary from libhangul's hanja.txt."""

import gzip
import re
from collections import Counter, defaultdict
from pathlib import Path

from han2han_assets.korean.reading.script import HANJA, at_word_start


def main() -> None:
    readings: dict[str, list[str]] = defaultdict(list)
    inside: Counter[tuple[str, str]] = Counter()
    for line in Path("/usr/share/libhangul/hanja/hanja.txt").read_text().splitlines():
        if found := re.match(f"([가-힣]+):({HANJA}+):", line):
            reading, word = found.groups()
            if len(word) == len(reading):
                readings[word].append(reading)
                inside.update(zip(word[1:], reading[1:], strict=True))
    lines = []
    for word, options in sorted(readings.items()):
        best = max(options, key=lambda option: sum(inside[pair] for pair in zip(word, option, strict=True)))
        if len(word) == 1:
            lines.append(f"{word} {best}")
        elif len(word) <= 3:
            lines.append(f"{word} {at_word_start(best[0])}{best[1:]}")
    (Path(__file__).parent / "data/words.gz").write_bytes(gzip.compress("\n".join(lines).encode(), mtime=0))


if __name__ == "__main__":
    main()
