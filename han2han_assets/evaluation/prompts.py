"""The evaluation prompts: eval sentences drawn by seed, each in both directions."""

import hashlib
from dataclasses import dataclass
from typing import Any

import polars as pl

from han2han_assets.errors import UserError
from han2han_assets.pipeline.build import Build
from han2han_assets.release.manifest import Manifest
from han2han_assets.storage.files import sha256_of
from han2han_assets.text.chat import SYSTEM, USER
from han2han_assets.text.draws import draw_order
from han2han_assets.text.tokenizer import Tokenizer


@dataclass(frozen=True)
class Direction:
    name: str
    title: str
    system: str
    given: str  # the column that the model sees
    wanted: str  # the column that it should write
    recall: str  # what its recall is called


TO_HANJA = Direction(
    "hangul_to_hanja", "Hangul to Hanja", "한글을 한자로 전사하시오:", "transcription", "target", "hanja_recall"
)
TO_HANGUL = Direction(
    "hanja_to_hangul", "Hanja to Hangul", "한자를 한글로 전사하시오:", "target", "transcription", "reading_recall"
)
DIRECTIONS = (TO_HANJA, TO_HANGUL)


@dataclass(frozen=True)
class Prompt:
    id: str
    direction: Direction
    input: str
    reference: str
    max_new_tokens: int

    def row(self) -> dict[str, Any]:
        return {
            "id": self.id,
            "direction": self.direction.name,
            "messages": [{"role": SYSTEM, "content": self.direction.system}, {"role": USER, "content": self.input}],
            "reference": self.reference,
            "max_new_tokens": self.max_new_tokens,
        }


def eval_sentences(build: Build) -> pl.DataFrame:
    """The released eval split."""
    files = Manifest.of(build.out, build.dataset).files
    (name,) = (name for name, file in files.items() if file.split == "eval")
    path = build.out / build.dataset.folder / name
    if not path.is_file() or sha256_of(path) != files[name].sha256:
        raise UserError(f"{path} is edited or missing. Run `han2han build pool` to restore it.")
    return pl.read_parquet(path.read_bytes())


def draw_prompts(sentences: pl.DataFrame, tokenizer: Tokenizer, size: int, seed: int) -> list[Prompt]:
    """A smaller draw is the start of a larger one."""
    if size > sentences.height:
        raise UserError(f"The eval split has {sentences.height:,} sentences. Use --size {sentences.height} or less.")
    ids = pl.Series("id", [hashlib.sha256(target.encode()).hexdigest()[:16] for target in sentences["target"]])
    drawn = sentences.with_columns(ids)[draw_order(ids, seed).head(size)]
    tokens = {way: tokenizer.count(drawn[way.given]) for way in DIRECTIONS}
    return [
        Prompt(f"{row['id']}-{way.name}", way, row[way.given], row[way.wanted], 2 * tokens[way][index] + 8)
        for index, row in enumerate(drawn.iter_rows(named=True))
        for way in DIRECTIONS
    ]
