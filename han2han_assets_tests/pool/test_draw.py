import hashlib
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from han2han_assets.errors import UserError
from han2han_assets.pool.draw import cap_of, quotas


def test_the_quotas_of_the_card():
    assert quotas({"a": 300_327, "b": 176_469, "c": 8_642}, 40_000, 0.5) == {"a": 20_000, "b": 19_067, "c": 933}


@given(
    st.dictionaries(st.sampled_from("abcde"), st.integers(1, 300), min_size=1),
    st.integers(1, 500),
    st.sampled_from([0.2, 0.29, 0.34, 0.5, 0.7, 1.0]),
)
def test_quotas_fit_or_the_error_names_values_that_work(usable, size, share):
    def possible(size):
        return sum(min(count, cap_of(size, share)) for count in usable.values()) >= size

    if possible(size):
        given = quotas(usable, size, share)
        assert sum(given.values()) == size
        assert all(0 <= given[corpus] <= min(usable[corpus], share * size + 1e-9) for corpus in usable)
        return
    with pytest.raises(UserError, match="too small") as error:
        quotas(usable, size, share)
    if largest := max(filter(possible, range(size))):
        assert f"lower pool.train_size to {largest}" in str(error.value)
    if raised := re.search(r"max_corpus_share to (\d\.\d+)", str(error.value)):
        assert quotas(usable, min(size, sum(usable.values())), float(raised[1]))
    assert largest or raised


def test_one_corpus_names_the_cap():
    with pytest.raises(UserError, match=r"raise pool\.max_corpus_share to 1\.0"):
        quotas({"only": 50_000}, 40_000, 0.5)


def test_eval_takes_whole_documents_in_digest_order_and_the_remainder_goes_nowhere(project):
    run = project.build()
    usable = run.build.table("leak_free").read("okhc_id")["okhc_id"].unique()
    order = sorted(usable, key=lambda id: hashlib.sha256(f"0:{id}".encode()).digest())
    assert project.split("eval")["okhc_id"].to_list() == [id for id in order[:5] for _ in range(5)][:22]
    train = project.split("train")
    assert train["okhc_id"].unique(maintain_order=True).to_list() == [id for id in order[5:] if id in train["okhc_id"]]
    assert train["corpus"].value_counts()["count"].max() == 100
