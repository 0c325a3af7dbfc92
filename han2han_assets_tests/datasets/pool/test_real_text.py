"""On the Open Korean Historical Corpus's own sample rows, and on real magazine text."""

import json
import lzma

import polars as pl

from han2han_assets.datasets.pool.okhc import read_documents
from han2han_assets.datasets.sample_tokenizer import write_unigram
from han2han_assets.inputs.pins import InputFile
from han2han_assets_tests.support import SYLLABLES, okhc, write_jsonl


def test_every_okhc_sample_row_reads_as_published(real_data):
    path = real_data / "okhc/sample.jsonl"
    published = [json.loads(line) for line in path.read_bytes().splitlines()]
    read = pl.concat(read_documents(InputFile(path=path), "content.body")).to_dicts()
    assert len(read) == len(published) == 344
    for line, (ours, theirs) in enumerate(zip(read, published, strict=True), 1):
        body = theirs["content"].get("body") if theirs["copyright"] == "Public Domain" else None
        if body and body.startswith("원문"):
            body = body.split(":", 1)[1].lstrip().split("번역문")[0]
        same = {key: theirs[key] for key in ("year", "source", "corpus", "url", "copyright")}
        assert ours == same | {"line": line, "okhc_id": theirs["id"], "text": body}


def test_the_okhc_sample_is_too_small_for_the_default_sizes(real_data, project):
    project.set(files=str(real_data / "okhc/sample.jsonl"), train_size=40_000, eval_size=1024)
    result = project.han2han("build")
    assert result.exit_code == 1
    assert "The data is too small" in result.output


def test_the_magazines_give_a_full_pool(real_data, project):
    with lzma.open(real_data / "okhc/magazines.jsonl.xz", "rt", encoding="utf-8") as lines:
        articles = [json.loads(line) for line in lines]
    rows = [okhc(row["id"], row["text"], year=row["year"], corpus=str(row["year"] % 3)) for row in articles]
    write_jsonl(project.folder / "magazines.jsonl", rows)
    write_unigram(project.folder / "tokenizer.json", {*SYLLABLES, *"".join(row["text"] for row in articles)})
    project.set(files="magazines.jsonl", train_size=40_000, eval_size=1024, leakage={})
    project.build()
    expected = {"documents": 2921, "sentences": 294_446, "length": 78_239, "script": 124_409, "train": 40_000}
    assert project.stats()["counts"].items() >= expected.items()
