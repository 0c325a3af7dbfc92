"""A small project on disk, and the ways in which tests drive it."""

import json
import os
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import polars as pl
import yaml
from click.testing import CliRunner

from han2han_assets.cli import commands
from han2han_assets.datasets.sample_tokenizer import write_unigram
from han2han_assets.inputs.upstreams import OKHC
from han2han_assets.orchestration.run import Run
from han2han_assets.recipe import load_recipe
from han2han_assets.storage.records import Parts

PATIENCE = 900  # seconds; only a hang may exceed it, however busy the machine
SYLLABLES = [chr(code) for code in range(ord("가"), ord("힣") + 1)]
SECRET = "秘密의 文章은 決코 새어 나가지 못한다."
RESERVED = "著作權이 잇는 글은 여기에 잇다."


def sentence(document, number):
    tag = SYLLABLES[document * 7 + 1] + SYLLABLES[number * 131 + 5] + SYLLABLES[document * 3 + 900]
    return f"朝鮮{tag}의 {tag}新聞 {tag}記事."


def okhc(id, body, *, year=1920, corpus="A", copyright="Public Domain"):
    url = f"https://archive.example/{id}"
    row = {"id": id, "content": {"body": body}, "year": year, "source": "S", "corpus": corpus}
    return row | {"copyright": copyright, "url": url}


def write_jsonl(path, rows):
    path.write_text("".join(json.dumps(row, ensure_ascii=False) + "\n" for row in rows), encoding="utf-8")
    return path


def write_corpus(folder):
    for offset, (corpus, count) in enumerate({"a": 60, "b": 30, "c": 10}.items()):
        bodies = (" ".join(sentence(100 * offset + index, n) for n in range(5)) for index in range(count))
        rows = [okhc(f"{corpus}{index}", body, corpus=corpus.upper()) for index, body in enumerate(bodies)]
        if corpus == "a":
            rows.insert(0, okhc("secret", SECRET))
            rows.append(okhc("reserved", RESERVED, copyright="All Rights Reserved"))
            rows.append(okhc("early", sentence(400, 0), year=1889))
            rows.append(
                okhc("debris", f"짧다.\n朝鮮□의 新聞 記事이다.\n{sentence(0, 0)}\n한글만으로 쓴 문장이 여기 있다.")
            )
        write_jsonl(folder / f"{corpus}.jsonl", rows)
    write_unigram(folder / "tokenizer.json", [*SYLLABLES, *"朝鮮新聞記事.□", *SECRET])
    write_jsonl(folder / "ledger.jsonl", [{"url": "http://ARCHIVE.example/a3"}])
    (folder / "eval.txt").write_text(SECRET + "\n", encoding="utf-8")
    pool = {"files": "[abc].jsonl", "tokenizer": "tokenizer.json", "train_size": 200, "eval_size": 22}
    pool["copy_of"] = OKHC.repository
    leakage = {"ledger": "ledger.jsonl", "eval_sentences": "eval.txt"}
    (folder / "recipe.yaml").write_text(yaml.safe_dump({"out": "out", "pool": pool | {"leakage": leakage}}))


def first(**values):
    """A change for `Project.corrupt`: other values in the first row."""

    def change(rows):
        return pl.concat(
            [
                rows.head(1).with_columns(pl.Series(name, [new], rows.schema[name]) for name, new in values.items()),
                rows.slice(1),
            ]
        )

    return change


def han2han(*arguments, input=None):
    """The command, in this process. An exception that would show a traceback fails the test."""
    before = dict(os.environ)
    try:
        return CliRunner().invoke(commands.han2han, list(map(str, arguments)), input=input, catch_exceptions=False)
    finally:
        os.environ.clear()
        os.environ.update(before)


def program(name):
    return str(Path(sys.executable).with_name(name))


def shell(*command, **environment):
    variables = os.environ | {name: str(value) for name, value in environment.items()}
    arguments = [program(command[0]), *map(str, command[1:])]
    return subprocess.run(arguments, env=variables, capture_output=True, text=True, timeout=PATIENCE, check=False)


def files_of(folder):
    """Everything that users see in an output folder."""
    paths = (path for path in sorted(folder.rglob("*")) if path.is_file() and ".work" not in path.parts)
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in paths}


def verdicts_of(run):
    return [verdict for verdicts in run.judged.values() for verdict in verdicts]


def run_all(build, cluster=None):
    run = Run(build, cluster)
    run.pin()
    for name in build.dataset.stages:
        run.stage(name)
    run.release()
    return run


@dataclass
class Project:
    folder: Path
    dataset: str = "pool"

    @classmethod
    def of(cls, folder, dataset, **keys):
        (folder / "recipe.yaml").write_text(yaml.safe_dump({"out": "out", dataset: keys}), encoding="utf-8")
        return cls(folder, dataset)

    @property
    def config(self):
        return self.folder / "recipe.yaml"

    @property
    def out(self):
        return self.folder / "out"

    def set(self, **keys):
        recipe = yaml.safe_load(self.config.read_text(encoding="utf-8"))
        recipe[self.dataset] |= keys
        self.config.write_text(yaml.safe_dump(recipe), encoding="utf-8")

    def open(self):
        return load_recipe(self.config).build(self.dataset)

    def build(self):
        """Without Dagster, for speed."""
        return run_all(self.open(), load_recipe(self.config).cluster_for(self.dataset))

    def redone(self):
        run = self.build()
        stages = [name for name, built in run.built.items() if built.reused < built.tasks]
        return stages if run.unchanged else [*stages, "release"]

    def han2han(self, *arguments):
        return han2han(*arguments, "--config", self.config)

    def materialize(self, selection, *options):
        module = {"DAGSTER_MODULE_NAME": "han2han_assets.definitions", "HAN2HAN_CONFIG": self.config}
        return shell("dagster", "asset", "materialize", "--select", selection, *options, **module)

    def stats(self):
        return json.loads((self.out / f"stats/{self.dataset}.json").read_text(encoding="utf-8"))

    def split(self, name):
        (path,) = (path for path, file in self.stats()["files"].items() if file["split"] == name)
        return pl.read_parquet(self.out / self.open().dataset.folder / path)

    def assert_check_fails(self, check):
        result = self.han2han("check")
        assert result.exit_code == 1
        assert f" {check}: " in result.output
        return result

    def corrupt(self, stage, change, side="kept"):
        """Rewrite a stage's first part with valid seals and links, as if the stage itself had a bug."""
        build = self.open()
        tables = {name: build.table(name) for name in build.dataset.stages}
        table = tables[stage]
        part = table.record.parts[0]
        rows = table.store.read(part, side)
        if side == "kept":
            rows = rows.with_columns(table.take(range(part.rows), table.columns))
        changed = change(rows)
        setattr(part, side, table.store.write(part.name, side, changed))
        if side == "kept":
            part.rows, part.columns, part.amends = changed.height, list(table.columns), {}
        key = part.name.split("-")[0]
        Parts(parts=[part]).save(table.store.record_path(key))
        for other in tables.values():
            other.record.upstream = build.tables.identity_of(other.record.layout.upstream)
            other.record.save(other.store.record_path(other.record.fingerprint))
