"""The built-in samples, cut up into the real upstreams' files."""

import io
import json
import random

import polars as pl

from han2han_assets.datasets.catalog import DATASETS
from han2han_assets.datasets.synthetic_chat import exchange
from han2han_assets.recipe import load_recipe


def hub_files(folder):
    """For `StandIn.serve`: what `han2han build --hub` reads, by address."""
    real = load_recipe(hub=True)
    keys = {name: DATASETS[name].write_sample(folder) for name in ("pool", "replay", "komagpie")}
    files = {real.pool.tokenizer: (folder / keys["pool"]["tokenizer"]).read_bytes()}
    for name in ("pool", "replay"):
        lines = b"".join((folder / file).read_bytes() for file in keys[name]["files"]).splitlines(keepends=True)
        addresses = real.section(name).files
        files |= {address: b"".join(lines[index :: len(addresses)]) for index, address in enumerate(addresses)}
    rows = pl.read_parquet([folder / file for file in keys["komagpie"]["files"]])
    for index in range(2):
        rows[index::2].write_parquet(shard := io.BytesIO())
        files[real.komagpie.files[0].replace("*", f"{index:05}-of-00002.parquet")] = shard.getvalue()
    return files


def chat_files(folder):
    """What `han2han build --hub rlhf keural` reads: made-up rows in each source's own layout and format."""
    real, rng = load_recipe(hub=True), random.Random(0)
    keys = DATASETS["rlhf"].write_sample(folder)
    tokenizer = (folder / keys["tokenizer"]).read_bytes()
    files = {real.rlhf.tokenizer: tokenizer, real.keural.tokenizer: tokenizer}
    files[real.rlhf.files[0]] = (folder / keys["files"][0]).read_bytes()
    for source in real.keural.sources:
        for address in source.files:
            rows = [row for _ in range(3) for row in _rows(source, *exchange(rng, source.lang))]
            if address.endswith(".parquet"):
                pl.DataFrame(rows).write_parquet(shard := io.BytesIO())
                files[address.replace("*", "00000-of-00001")] = shard.getvalue()
            else:
                files[address] = (
                    json.dumps(rows) if address.endswith(".json") else "\n".join(map(json.dumps, rows))
                ).encode()
    return files


def _rows(source, question, answer):
    def turns(speaker, text, user, assistant):
        return [{speaker: user, text: question}, {speaker: assistant, text: answer}]

    message = {"lang": "en", "deleted": False, "review_result": True}
    return {
        "messages": [{"id": "1", "conversation": json.dumps(turns("role", "content", "user", "assistant"))}],
        "korean_qa": [{"prompt": f"Human: {question}", "response": f"GPT: {answer}"}],
        "sharegpt": [{"conversations": turns("from", "value", "human", "gpt")}],
        "alpaca": [{"instruction": question, "output": answer}],
        "columns": [{"question": question, "answer": answer}],
        "dolly": [{"instruction": question, "context": "", "response": answer, "category": "open_qa"}],
        "oasst": [
            message | {"message_id": question, "parent_id": None, "text": question, "role": "prompter"},
            message | {"message_id": answer, "parent_id": question, "text": answer, "role": "assistant"},
        ],
        "taskmaster": [{"conversation_id": "c", "utterances": turns("speaker", "text", "USER", "ASSISTANT")}],
        "multiwoz": [{"dialogue_id": "d", "turns": turns("speaker", "utterance", "USER", "SYSTEM")}],
    }[source.layout]
