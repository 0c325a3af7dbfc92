import csv
import hashlib
import random

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from han2han_assets.korean.scripts import comparison_key
from han2han_assets.text import minhash, shingles
from han2han_assets.text import near_duplicates as module
from han2han_assets.text.near_duplicates import near_duplicates
from han2han_assets.text.prefix_index import PrefixIndex

SYLLABLES = [chr(code) for code in range(0xAC00, 0xB000)]
THRESHOLDS = st.sampled_from([0.5, 2 / 3, 0.8, 0.9, 1.0])


def find(texts, *options):
    return near_duplicates(len(texts), pl.Series(texts, dtype=pl.String).gather, *options)


def shingled(text, size=5):
    return {text[at : at + size] for at in range(max(len(text) - size + 1, 1))}


def noise(rng, length):
    return "".join(rng.choices(SYLLABLES, k=length))


def assert_follows_the_rule(texts, threshold=0.8, size=5):
    """A row goes exactly when a kept, earlier row has a matching signature and is similar enough."""
    found = {row: (partner, score) for row, partner, score in find(texts, threshold, size).rows()}
    bands = minhash.Bands(minhash.signatures(pl.Series(texts), size), threshold)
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
@given(st.integers(0, 999), THRESHOLDS, st.integers(1, 6), st.sampled_from([1, 3, 64]), st.sampled_from([4, 4096]))
def test_every_path_follows_the_rule_and_a_rerun_finds_nothing(seed, threshold, size, crowd, batch):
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
    assert hashlib.sha256(minhash.signatures(keys, 5).tobytes()).hexdigest()[:16] == "784f3dfbfc5bd82a"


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


def test_identical_rows_are_verified_once_a_batch(verifications):
    found = find(["같은말을되풀이합니다"] * 50_000)
    assert found.rows() == [(row, 0, 1.0) for row in range(1, 50_000)]
    assert len(verifications) < 20


def test_real_questions_follow_the_rule(real_data):
    with (real_data / "chat/ko_chatbot.csv").open(encoding="utf-8") as file:
        texts = comparison_key(pl.Series([row["Q"] + row["A"] for row in csv.DictReader(file)]))[:1500].to_list()
    assert len(assert_follows_the_rule(texts)) < len(texts)
