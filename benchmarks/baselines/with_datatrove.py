"""The pool as far as the tokenizer check, on datatrove 0.10: python with_datatrove.py OUT TOKENIZER FILE..."""

import json
import os
import sys
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import card_rules as rules
from datatrove.data import Document
from datatrove.executor import LocalPipelineExecutor
from datatrove.pipeline.base import PipelineStep
from datatrove.pipeline.dedup import exact_dedup
from datatrove.pipeline.filters.base_filter import BaseFilter
from datatrove.pipeline.readers import JsonlReader
from datatrove.pipeline.writers import JsonlWriter

WORKERS = 2

Verdict = bool | tuple[bool, str]


def adapt(reader: JsonlReader, row: dict[str, Any], path: str, line: int) -> dict[str, Any]:
    metadata = {name: row[name] for name in ("year", "source", "corpus", "copyright", "url")}
    return {"text": row["content"]["body"], "id": row["id"], "metadata": metadata}


def dedup_key(document: Document) -> str:
    return rules.dedup_key(document.text)


class PublicDomain(BaseFilter):
    name = "Public Domain"

    def filter(self, doc: Document) -> Verdict:
        return (False, fault) if (fault := rules.document_fault(doc.metadata)) else True


class CleanSentences(PipelineStep):
    """Splits and filters in one step: a Document and its stats for each dropped sentence would cost far more."""

    name = "Clean sentences"

    def run(self, data: Iterable[Document], rank: int = 0, world_size: int = 1) -> Iterator[Document]:
        faults: Counter[str | None] = Counter()
        for document in data:
            for text in rules.split(document.text):
                faults[fault := rules.sentence_fault(text)] += 1
                if not fault:
                    yield Document(text, document.id, metadata=document.metadata)
        self.stat_update("sentences", value=faults.total())
        for fault in filter(None, faults):
            self.stat_update(f"dropped_{fault}", value=faults[fault])


class TokenizerCheck(BaseFilter):
    name = "Tokenizer check"

    def __init__(self, tokenizer: str) -> None:
        super().__init__(batch_size=rules.BATCH)
        self.tokenizer = tokenizer

    def filter(self, doc: Document) -> Verdict:
        return self.filter_batch([doc])[0]

    def filter_batch(self, batch: list[Document]) -> list[Verdict]:
        targets = [document.text for document in batch]
        readings = list(map(rules.transcribe, targets))
        for document, reading in zip(batch, readings, strict=True):
            document.metadata["transcription"] = reading
        return [(False, fault) if fault else True for fault in rules.pair_faults(self.tokenizer, targets, readings)]


def main(out: Path, tokenizer: str, files: list[str]) -> None:
    def run(name: str, tasks: int, *steps: PipelineStep) -> list[dict[str, int]]:
        """Each step's totals. Forked workers start soonest."""
        options = {"workers": min(tasks, WORKERS), "logging_dir": f"{out}/logs/{name}", "start_method": "fork"}
        stats = LocalPipelineExecutor(list(steps), tasks=tasks, **options).run()
        return [{key: int(metric.total) for key, metric in step.stats.items()} for step in stats.stats]

    root = os.path.commonpath([Path(file).parent for file in files])
    (out / "paths.txt").write_text("".join(f"{Path(file).relative_to(root)}\n" for file in files), "utf-8")
    clean, signatures, repeats, pairs = (f"{out}/{name}" for name in ("clean", "signatures", "repeats", "pairs"))
    config = exact_dedup.ExactDedupConfig(content_getter=dedup_key)

    _, documents, sentences, *_ = run(
        "clean",
        len(files),
        JsonlReader(root, paths_file=f"{out}/paths.txt", adapter=adapt, add_file_path=False),
        PublicDomain(),
        CleanSentences(),
        JsonlWriter(clean, compression=None),
        exact_dedup.ExactDedupSignature(signatures, config),
    )
    run("find", 1, exact_dedup.ExactFindDedups(signatures, repeats, config, lines_to_buffer=rules.BATCH))
    _, deduped, checked, _ = run(
        "check",
        len(files),
        JsonlReader(clean, add_file_path=False),
        exact_dedup.ExactDedupFilter(repeats, config),
        TokenizerCheck(tokenizer),
        JsonlWriter(pairs, compression=None),
    )

    counts = {key.removeprefix("dropped_"): total for key, total in (documents | sentences | checked).items()}
    counts |= {"duplicate": deduped.get("dropped", 0), "tokenizer_checked": checked["forwarded"]}
    (out / "counts.json").write_text(json.dumps({"counts": counts}))


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2], sys.argv[3:])
