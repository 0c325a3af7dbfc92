"""A statistical Hangul-to-Hanja model that trains in seconds, and knows nothing but its training sentences.

It asks two things of each syllable, both from the syllables around it. Is it written in Hanja? That is a logistic
regression on hashed windows. Which Hanja? Each window votes for those that training documents have in its middle.
"""

import numpy as np
import numpy.typing as npt
import polars as pl

from han2han_assets.evaluation.directions import TO_HANJA
from han2han_assets.evaluation.prompts import ColumnFunction
from han2han_assets.korean.reading.script import Codes, Indices, decode, is_hangul
from han2han_assets.progress import tracked
from han2han_assets.text.shingles import Hashes, code_points

Window = tuple[int, ...]  # offsets from a syllable

_MARGIN = "\n" * 3
_AROUND = [tuple(range(-left, right + 1)) for left in range(4) for right in range(4) if left + right <= 4]
_BESIDE = [(-1,), (1,), (-2,), (2,), (-2, -1), (-1, 1), (1, 2), (2, 3), (-3, -2, -1), (1, 2, 3)]
_BITS, _RATE, _BATCH, _FEWEST_BATCHES = 22, 0.1, 4096, 64
_LEAST_CHANCE = 0.4  # of being right, to write a Hanja: about half the F1 that can be had
_AT_ONCE = 4096  # sentences to convert


def answer(prompts: pl.DataFrame, train: pl.DataFrame, read: ColumnFunction) -> pl.DataFrame:
    """Add `output` and `terminated` to prompts, from their `direction` and `input` alone."""
    to_hanja = prompts["direction"] == TO_HANJA.name
    outputs = prompts["input"].clone().scatter((~to_hanja).arg_true(), read(prompts["input"].filter(~to_hanja)))
    if to_hanja.any():
        model, readings = Converter(train), prompts["input"].filter(to_hanja)
        slices = (readings.slice(start, _AT_ONCE) for start in range(0, len(readings), _AT_ONCE))
        outputs.scatter(to_hanja.arg_true(), pl.concat(map(model.convert, slices)))
    return prompts.with_columns(output=outputs, terminated=True)


class Converter:
    def __init__(self, train: pl.DataFrame) -> None:
        self._sound, printed = _laid_out(train["transcription"]), _laid_out(train["target"])
        sizes = train["target"].str.len_chars().to_numpy() + 2 * len(_MARGIN)
        documents = train["okhc_id"].rank("dense").to_numpy().repeat(sizes)
        syllables, is_hanja = np.flatnonzero(is_hangul(self._sound)), self._sound != printed
        at = syllables[is_hanja[syllables]]
        self._hanja = pl.DataFrame({"at": at, "hanja": printed[at], "document": documents[at]})
        # One pass of AdaGrad.
        self._weights, squares = np.zeros(1 << _BITS, np.float32), np.full(1 << _BITS, 0.5, np.float32)
        shuffled = np.random.default_rng(0).permutation(syllables)
        batches = np.array_split(shuffled, max(len(shuffled) // _BATCH, _FEWEST_BATCHES))
        for at in tracked("training the baseline", batches, len(batches)):
            features = _features(self._sound, at)
            errors = np.tile(is_hanja[at] - self._chance_of_hanja(features), len(features))
            np.add.at(squares, slots := features.ravel(), errors * errors)
            np.add.at(self._weights, slots, _RATE * errors / np.sqrt(squares[slots]))

    def convert(self, readings: pl.Series) -> pl.Series:
        text = _laid_out(readings).copy()
        best = self._likeliest(text, np.flatnonzero(is_hangul(text)))
        chances = self._chance_of_hanja(_features(text, best["at"].to_numpy())) * best["share"].to_numpy()
        sure = best.filter(chances > _LEAST_CHANCE)
        text[sure["at"].to_numpy()] = sure["hanja"].to_numpy()
        ends = (readings.str.len_chars().to_numpy() + 2 * len(_MARGIN)).cumsum()
        return pl.Series([decode(each[len(_MARGIN) : -len(_MARGIN)]) for each in np.split(text, ends[:-1])])

    def _chance_of_hanja(self, features: Indices) -> npt.NDArray[np.float32]:
        return np.asarray(1 / (1 + np.exp(-self._weights[features].sum(axis=0))), np.float32)

    def _likeliest(self, text: Codes, at: Indices) -> pl.DataFrame:
        """Return the `hanja` with the largest `share` of the votes `at` each syllable that has any."""
        documents, votes = pl.col("documents"), []
        for window in _AROUND:
            asked = pl.DataFrame({"window": _hashes(text, at, window), "at": at})
            seen = self._hanja.with_columns(window=_hashes(self._sound, self._hanja["at"].to_numpy(), window))
            spellings = seen.join(asked, on="window", how="semi").group_by("window", "hanja")
            # A wider window counts for more, and one with few documents or many spellings for less.
            share = documents / (documents + 2).sum().over("window")
            weight = (2 ** len(window) * share**2 * 1e9).cast(pl.Int64)  # whole numbers add up alike in any order
            counted = spellings.agg(documents=pl.col("document").n_unique()).with_columns(vote=weight)
            votes.append(asked.join(counted, on="window").select("at", "hanja", "vote"))
        totals = pl.concat(votes).group_by("at", "hanja").sum()
        totals = totals.with_columns(share=pl.col("vote") / pl.col("vote").sum().over("at"))
        return totals.sort("vote", "hanja").unique("at", keep="last")


def _laid_out(texts: pl.Series) -> Codes:
    return code_points(_MARGIN + texts + _MARGIN)


def _features(text: Codes, at: Indices) -> Indices:
    return (np.stack([_hashes(text, at, window) for window in _AROUND + _BESIDE]) >> np.uint64(64 - _BITS)).view(
        np.intp
    )


def _hashes(text: Codes, at: Indices, window: Window) -> Hashes:
    hashes = np.full(len(at), sum(1 << (offset + 32) for offset in window), np.uint64)
    for offset in window:
        hashes += text[at + offset]
        hashes *= np.uint64(0x9E3779B97F4A7C15)
    return hashes
