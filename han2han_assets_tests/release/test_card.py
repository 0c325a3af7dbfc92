import pytest
import yaml

from han2han_assets.inputs.upstreams import INSTRUCTIONS
from han2han_assets.release.licenses import combined_license, hub_spelling
from han2han_assets.release.manifest import Origin
from han2han_assets_tests.support import Project, okhc, write_jsonl


def card(project):
    _, header, body = (project.out / "han2han-rl-data/README.md").read_text(encoding="utf-8").split("---\n", 2)
    return yaml.safe_load(header), body


@pytest.mark.parametrize(
    ("licenses", "combined"),
    [
        (["MIT", "CC BY-NC 4.0"], "cc-by-nc-4.0"),
        (["mit", "Apache-2.0", "cc-by-sa-3.0", "cc-by-sa-4.0"], "cc-by-sa-4.0"),
        (["cc-by-nc-4.0", "cc-by-sa-4.0"], "other"),
        (["cc-by-nc-4.0", "cc-by-nc-sa-4.0"], "cc-by-nc-sa-4.0"),
        (["mit", "house rules"], "other"),
        (["mit", None], "mit"),
        (["unknown"], "unknown"),
    ],
)
def test_the_most_restrictive_licence_wins(licenses, combined):
    assert combined_license(Origin(name="x", license=hub_spelling(name)) for name in licenses) == combined


def test_the_card_grows_with_the_parts_that_are_built(built):
    header, body = card(built)
    assert (header["license"], [config["config_name"] for config in header["configs"]]) == ("cc-by-nc-4.0", ["pool"])
    assert "| pool/train.parquet | 200 |" in body
    assert "| evaluation articles | not checked |" in body
    assert str(built.folder) not in body
    assert "ledger.jsonl" not in body
    pool = built.config.read_text()

    write_jsonl(built.folder / "turns.jsonl", [{"text": f"<usr> {n}\n<bot> 답"} for n in range(9)])
    sizes = {"train_size": 5, "validation_size": 2}
    Project.of(built.folder, "replay", files="turns.jsonl", license="CC BY-SA 4.0", **sizes).build()
    header, body = card(built)
    assert (header["license"], [config["config_name"] for config in header["configs"]]) == ("other", ["pool", "replay"])
    assert "| replay | local files |  | cc-by-sa-4.0 |" in body
    built.config.write_text(pool)
    assert built.han2han("check").exit_code == 0


def test_data_in_the_card_stays_text(project):
    write_jsonl(project.folder / "c.jsonl", [okhc("c", "글", corpus="<img src=x>|[a](http://b)\n# 제목")])
    project.build()
    assert r"| \<img src=x\>\|\[a\](http\://b)\\n\# 제목 |" in card(project)[1]


def test_files_with_the_cards_names_are_compared_with_its_counts(tmp_path):
    names = ["koalpaca.json", "OIG-smallchip2-ko.json", "korquad-chat.json", "sharegpt_deepl_ko.json"]
    for name in names:
        write_jsonl(tmp_path / name, [{"text": f"<usr> {name}\n<bot> 답"}, {"text": "<usr> 질문\n<bot>"}])
    project = Project.of(tmp_path, "replay", files=names, train_size=2, validation_size=1)
    assert "(card: 0)" not in project.han2han("build").output
    project.set(copy_of=INSTRUCTIONS.repository)
    assert "empty 4 (card: 0)" in project.han2han("build").output
