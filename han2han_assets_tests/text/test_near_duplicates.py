import csv
import hashlib
import random
import string

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from han2han_assets.korean.scripts import comparison_key
from han2han_assets.text import near_duplicates as module
from han2han_assets.text import shingles
from han2han_assets.text.near_duplicates import minhash, near_duplicates, remainders
from han2han_assets.text.near_duplicates.prefix_index import PrefixIndex

SYLLABLES = [chr(code) for code in range(0xAC00, 0xB000)]
THRESHOLDS = st.sampled_from([0.5, 2 / 3, 0.8, 0.9, 1.0])


def find(texts, *options):
    return near_duplicates(len(texts), pl.Series(texts, dtype=pl.String).gather, *options)


def shingled(text, size=5):
    return {text[at : at + size] for at in range(max(len(text) - size + 1, 1))}


def noise(rng, length):
    return "".join(rng.choices(SYLLABLES, k=length))


def slotted(rows, alphabet, length, slots, words, letters):
    """A template whose slots are filled from a small vocabulary."""
    rng = random.Random(0)
    parts = ["".join(rng.choices(alphabet, k=length // slots)) for _ in range(slots)]
    vocabulary = ["".join(rng.choices(alphabet, k=rng.randint(*letters))) for _ in range(words)]
    return ["".join(part + rng.choice(vocabulary) for part in parts) for _ in range(rows)]


def all_pairs_jaccard(texts):
    sets = list(map(shingled, texts))
    columns = {shingle: at for at, shingle in enumerate(set().union(*sets))}
    has = np.zeros((len(sets), len(columns)), np.float32)
    for row, own in enumerate(sets):
        has[row, [columns[shingle] for shingle in own]] = 1
    shared = (has @ has.T).astype(np.float64)
    return shared / (shared.diagonal() + shared.diagonal()[:, None] - shared)


def bands_of(texts, size, threshold):
    bands = minhash.Bands(threshold)
    bands.parts.append(minhash.signatures(pl.Series(texts), size))
    return bands


def assert_follows_the_rule(texts, threshold=0.8, size=5):
    """A row goes exactly when a kept, earlier row has a matching signature and is similar enough."""
    found = {row: (partner, score) for row, partner, score in find(texts, threshold, size).rows()}
    bands = bands_of(texts, size, threshold)
    sets, kept = [shingled(text, size) for text in texts], np.empty(0, np.intp)
    for row, own in enumerate(sets):
        scores = {other: len(own & sets[other]) / len(own | sets[other]) for other in kept[bands.match(row, kept)]}
        if partners := {pair for pair in scores.items() if pair[1] >= threshold}:
            assert found[row] in partners
        else:
            assert row not in found
            kept = np.append(kept, row)
    return [texts[row] for row in kept]


@pytest.fixture
def verifications(monkeypatch):
    calls, real = [], module.jaccard
    monkeypatch.setattr(module, "jaccard", lambda *sets: calls.append(1) or real(*sets))
    return calls


@pytest.fixture
def work(monkeypatch):
    """The pairs of remainders that were compared, and the rows that were sorted into their buckets."""
    counts, close, buckets = {"pairs": 0, "sorted": 0}, remainders.Remainders._close, remainders.Buckets

    def counted_close(self, ones, others):
        counts["pairs"] += len(ones)
        return close(self, ones, others)

    def counted_buckets(rows, columns):
        counts["sorted"] += len(rows)
        return buckets(rows, columns)

    monkeypatch.setattr(remainders.Remainders, "_close", counted_close)
    monkeypatch.setattr(remainders, "Buckets", counted_buckets)
    return counts


def test_no_rows_give_an_empty_frame_of_the_right_types():
    assert find([]).equals(find(["하나"]))
    assert find([]).schema == {"row": pl.UInt32, "partner": pl.UInt32, "score": pl.Float64}


def test_a_short_text_is_one_shingle_and_digits_count():
    assert find(["", "네", "아니", "네", "", "1+1=2", "2+2=4", "네\0"]).rows() == [(3, 1, 1.0), (4, 0, 1.0)]


def test_a_dropped_row_is_nobodys_partner():
    text = noise(random.Random(0), 200)
    first, second, third = text[:104], text[8:112], text[16:120]
    assert find([first, second, third, second]).rows() == [(1, 0, 92 / 108), (3, 0, 92 / 108)]


@pytest.mark.parametrize("options", [(0.49, 5), (1.01, 5), (float("nan"), 5), (0.8, 0)])
def test_impossible_options_are_refused(options):
    with pytest.raises(ValueError, match=r"threshold|shingle"):
        find(["하나"], *options)


@settings(max_examples=25)
@pytest.mark.parametrize("by_remainders", [False, True])
@given(st.integers(0, 999), THRESHOLDS, st.integers(1, 6), st.sampled_from([1, 3, 64]), st.sampled_from([4, 4096]))
def test_every_path_follows_the_rule_and_a_rerun_finds_nothing(by_remainders, seed, threshold, size, crowd, batch):
    rng = random.Random(seed)
    texts = [noise(rng, rng.choice([0, 3, 12, 60])) for _ in range(3)]
    for _ in range(30):
        text = rng.choice(texts)
        at = rng.randint(0, len(text))
        texts.append(text[:at] + noise(rng, rng.randint(0, 4)) + text[at + rng.randint(0, 4) :])
    rng.shuffle(texts)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(minhash, "_CROWD", crowd)
        patch.setattr(module, "_BATCH_ROWS", batch)
        patch.setattr(module, "_BATCH_CHARACTERS", batch * 100)
        patch.setattr(module, "_LARGE_CROWD", 2)
        patch.setattr(module, "lacks_rare_shingles", lambda *_: by_remainders)
        patch.setattr(remainders, "_FEW_ROWS", 2)
        kept = assert_follows_the_rule(texts, threshold, size)
    assert find([text for text in kept if rng.random() < 0.8], threshold, size).is_empty()


@settings(max_examples=60)
@given(
    st.lists(st.sets(st.integers(0, 11), min_size=1), min_size=2, max_size=15), THRESHOLDS, st.sampled_from([2, 999])
)
def test_the_prefix_index_misses_nothing(sets, threshold, room):
    hashes = [np.sort(np.array(list(one), np.uint64) * np.uint64(0x9E3779B97F4A7C15)) for one in sets]
    index = PrefixIndex(lambda: iter(hashes), room, len(sets), threshold)
    for row, own in enumerate(sets):
        prefix = index.prefix(hashes[row])
        similar = {at for at, other in enumerate(sets[:row]) if len(own & other) / len(own | other) >= threshold}
        assert similar <= set(index.candidates(prefix).tolist())
        index.add(row, prefix)


@settings(max_examples=30)
@given(st.lists(st.text("ab가😀", max_size=60), min_size=1, max_size=5), st.integers(1, 6))
def test_cutting_texts_into_pieces_changes_nothing(texts, size):
    keys = pl.Series(texts)
    whole = minhash.signatures(keys, size)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(shingles, "_PIECE", 16)
        patch.setattr(shingles, "_TEXT_WEIGHT", 0)
        assert (minhash.signatures(keys, size) == whole).all()
        assert list(map(len, shingles.shingle_sets(keys, size))) == [len(shingled(text, size)) for text in texts]


def test_signatures_are_pinned():
    keys = pl.Series(["", "안녕", "오늘날씨가참좋네요", "".join(SYLLABLES)])
    assert hashlib.sha256(minhash.signatures(keys, 5).tobytes()).hexdigest()[:16] == "adda04edfd4108cf"


@pytest.mark.parametrize(("threshold", "union"), [(0.8, 5), (0.8, 50), (0.8, 400), (0.5, 2), (0.5, 60), (0.95, 100)])
def test_recall_exactly_at_the_threshold(threshold, union):
    rng = random.Random(0)
    texts = [noise(rng, union + 4) for _ in range(1000)]
    found = find(texts + [text[: round(threshold * union) + 4] for text in texts], threshold)
    assert len(found) >= 990
    assert (found["score"] == threshold).all()


@pytest.mark.parametrize(
    ("fills", "dropped"),
    [([10], 999), ([29], 0), ([29, 40, 50, 66], 0), ([40, 2], 500)],
    ids=["above", "just below", "below", "many partners each"],
)
def test_a_template_needs_few_verifications(fills, dropped, verifications, monkeypatch):
    monkeypatch.setattr(module, "_BATCH_ROWS", 100)
    monkeypatch.setattr(module, "_BATCH_CHARACTERS", 25_000)
    rng = random.Random(0)
    template = noise(rng, 204)
    texts = [template + noise(rng, fill) for fill in fills for _ in range(1000 // len(fills))]
    assert len(find(texts)) == dropped
    assert len(verifications) < 3 * len(texts)


@pytest.mark.parametrize(
    ("shape", "threshold"),
    [
        ((SYLLABLES, 200, 10, 5, (2, 4)), 0.8),
        ((SYLLABLES, 200, 8, 12, (0, 6)), 0.8),
        ((string.ascii_lowercase, 480, 16, 3, (3, 8)), 0.9),
        ((string.ascii_lowercase, 130, 13, 6, (4, 10)), 0.6),
    ],
)
def test_a_small_vocabulary_agrees_with_all_pairs_jaccard(shape, threshold, work, monkeypatch):
    monkeypatch.setattr(remainders, "_BAND_COST", 1)  # so that bands pay on this few rows
    monkeypatch.setattr(remainders, "_ROW_COST", 0.003)
    texts = slotted(1000, *shape)
    found, scores = find(texts, threshold), all_pairs_jaccard(texts)
    rows, partners, score = (column.to_numpy() for column in found)
    kept = np.setdiff1d(np.arange(len(texts)), rows)
    assert work["sorted"] > 40 * len(texts)
    assert len(rows) > 20
    assert np.isin(partners, kept).all()
    assert (partners < rows).all()
    assert (scores[rows, partners] == score).all()
    assert (score >= threshold).all()
    later, earlier = (kept[side] for side in np.nonzero(np.tril(scores[np.ix_(kept, kept)] >= threshold, -1)))
    assert len(later) <= len(rows) / 100
    assert not bands_of(texts, 5, threshold).match(later, earlier).any()


@pytest.mark.parametrize(
    "shape",
    [(SYLLABLES, 200, 12, 20, (2, 4)), (string.ascii_lowercase, 360, 24, 5, (3, 8))],
    ids=["ko", "en"],
)
def test_a_small_vocabulary_is_far_from_quadratic(shape, work, verifications):
    texts, totals = slotted(8000, *shape), []
    for rows in (2000, 8000):
        work.update(pairs=0, sorted=0)
        find(texts[:rows])
        totals.append(work["pairs"] + work["sorted"] * remainders._ROW_COST)
    assert 0 < totals[1] < 8 * totals[0]  # of 16 times the pairs
    assert work["pairs"] < len(texts) ** 2 / 2 / 10
    assert len(verifications) < len(texts)


def test_rows_with_many_partners_in_a_small_vocabulary_leave_early(work, verifications):
    texts = slotted(4000, SYLLABLES, 300, 10, 4, (2, 4))
    assert len(find(texts)) > 0.9 * len(texts)
    assert 0 < work["pairs"] < 200 * len(texts)
    assert len(verifications) < 3 * len(texts)


def test_identical_rows_are_verified_once_a_batch(verifications):
    found = find(["같은말을되풀이합니다"] * 50_000)
    assert found.rows() == [(row, 0, 1.0) for row in range(1, 50_000)]
    assert len(verifications) < 20


def test_real_questions_follow_the_rule(real_data):
    with (real_data / "chat/ko_chatbot.csv").open(encoding="utf-8") as file:
        texts = comparison_key(pl.Series([row["Q"] + row["A"] for row in csv.DictReader(file)]))[:1500].to_list()
    assert len(assert_follows_the_rule(texts)) < len(texts)


@pytest.mark.parametrize("crowd", [2, 256])
@pytest.mark.parametrize("seed", range(3))
def test_rows_of_two_parts_go_only_if_both_are_alike(monkeypatch, crowd, seed):
    monkeypatch.setattr(minhash, "_CROWD", min(crowd, 64))
    monkeypatch.setattr(module, "_LARGE_CROWD", crowd)
    rng = random.Random(seed)
    stock = [noise(rng, 120) for _ in range(6)]
    parts = [[rng.choice(stock) + noise(rng, rng.choice([0, 2, 60])) for _ in range(150)] for _ in range(2)]
    scores, kept = np.minimum(*map(all_pairs_jaccard, parts)), []
    for row in range(150):
        kept += [] if (scores[row, kept] >= 0.8).any() else [row]
    found = near_duplicates(150, [pl.Series(part).gather for part in parts])
    assert sorted({*range(150)} - {*found["row"]}) == kept
    assert found["score"].to_list() == scores[found["row"], found["partner"]].tolist()


def test_a_shared_question_with_different_answers_costs_no_comparisons(verifications):
    rng = random.Random(0)
    answers = pl.Series([noise(rng, 20) for _ in range(1000)] * 2)
    questions = pl.Series([noise(rng, 300)] * 2000)
    assert near_duplicates(2000, [answers.gather, questions.gather])["row"].to_list() == list(range(1000, 2000))
    assert len(verifications) < 5000
