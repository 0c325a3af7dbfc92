import json
import re

import yaml

from han2han_assets.datasets.keural.recipe import CARD_SOURCES
from han2han_assets.inputs.upstreams import OKHC
from han2han_assets_tests.hub.stand_in import CUT, DATASETS, DROP, SHORT, TOKEN
from han2han_assets_tests.hub.upstreams import chat_files, hub_files
from han2han_assets_tests.support import files_of, shell

TEXT = {"dtype": "string", "_type": "Value"}
POOL_FEATURES = dict.fromkeys("target transcription year source corpus okhc_id url copyright".split(), TEXT)
POOL_FEATURES["year"] = TEXT | {"dtype": "int64"}
TURNS = {"feature": {"role": TEXT, "content": TEXT}, "_type": "List"}
TURN_FEATURES = {"messages": TURNS, "bucket": TEXT, "source": TEXT}

LOAD = """
import datasets, json, sys
configs = {name: datasets.load_dataset(sys.argv[1], name) for name in datasets.get_dataset_config_names(sys.argv[1])}
print(json.dumps({
    name: {split: [len(rows), rows.features.to_dict()] for split, rows in splits.items()}
    for name, splits in configs.items()
}))
"""


def succeed(*command, **environment):
    result = shell(*command, **environment)
    assert result.returncode == 0, result.stderr
    return result.stdout


def test_build_load_and_publish_with_no_setting(hub, tmp_path):
    files = hub_files(tmp_path)
    hub.serve(files)
    hub.fail("GET .*magazine", 503, SHORT)
    hub.fail("GET .*koalpaca", CUT)
    hub.fail("GET /api", 429, DROP)
    succeed("han2han", "build", "--hub")
    assert len(set(hub.downloads)) == len(files)
    first = files_of(out := tmp_path / "data")
    assert OKHC.revision in first["han2han-rl-data/README.md"].decode()

    hub.requests.clear()
    succeed("han2han", "build", "--hub")
    assert not hub.requests
    assert files_of(out) == first

    configs = json.loads(succeed("python", "-c", LOAD, out / "han2han-rl-data", HF_HUB_OFFLINE=1))
    turns = {"train": 4000, "validation": 400}
    sizes = {name: {split: size for split, (size, _) in splits.items()} for name, splits in configs.items()}
    assert sizes == {"pool": {"train": 40_000, "eval": 1024}, "replay": turns, "komagpie": turns}
    for name, splits in configs.items():
        expected = POOL_FEATURES if name == "pool" else TURN_FEATURES
        assert all(list(features.items()) == list(expected.items()) for _, features in splits.values())

    succeed("han2han", "publish", "pool", "me/data", "--hub", HF_TOKEN=TOKEN)
    sent = hub.repositories[DATASETS, "me/data"].files
    paths = ["pool/eval.parquet", "pool/train.parquet", "replay/train.parquet", "replay/validation.parquet"]
    assert sorted(sent) == [".gitattributes", "README.md", *paths[:2], "recipe.yaml", *paths[2:]]
    assert all(sent[path] == first[f"han2han-rl-data/{path}"] for path in paths)
    recipe = yaml.safe_load(sent["recipe.yaml"])
    assert list(recipe) == ["pool", "replay"]
    assert re.fullmatch(r"cadazar/han2han-rl@[0-9a-f]{40}", recipe["pool"]["tokenizer"])

    succeed("han2han", "report", "pool", "--hub")
    page, documents = (
        (out / "report-pool.html").read_text(),
        json.loads(first["stats/pool.json"])["counts"]["documents"],
    )
    assert f'<td class="n">1,282,072<td class="n">{documents - 1_282_072:+,}' in page
    assert '<td class="n">0<td class="n">same' in page


def test_rlhf_and_keural_build_from_every_listed_source(hub, tmp_path):
    hub.serve(chat_files(tmp_path))
    succeed("han2han", "build", "--hub", "rlhf", "keural")
    sources = json.loads((tmp_path / "data/stats/keural.json").read_text())["facts"]["sources"]
    assert [row["source"] for row in sources] == [source.name for source in CARD_SOURCES]
    assert [row["license"] for row in sources[:2]] == ["cc-by-4.0", "mit"]

    configs = json.loads(succeed("python", "-c", LOAD, tmp_path / "data/keural", HF_HUB_OFFLINE=1))
    assert {name: list(splits) for name, splits in configs.items()} == {
        lang: ["train", "validation", "test"] for lang in ("ko", "en")
    }
    assert list(configs["ko"]["test"][1]) == ["id", "messages", "text", "lang", "source", "license", "token_count"]

    succeed("han2han", "publish", "keural", "me/chat", "--hub", HF_TOKEN=TOKEN)
    card = hub.repositories[DATASETS, "me/chat"].files["README.md"].decode()
    assert "license: cc-by-sa-4.0" in card
    assert "Gemma" in card
