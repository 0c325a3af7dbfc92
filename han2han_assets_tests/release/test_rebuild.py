import shutil

import yaml

from han2han_assets.release.rebuild import HEADING
from han2han_assets_tests.support import Project, files_of, han2han, okhc, sentence, write_jsonl


def data_of(project):
    return {path: content for path, content in files_of(project.out).items() if path.endswith(".parquet")}


def test_a_stranger_gets_the_same_data_from_the_folder_and_the_inputs(project, tmp_path):
    (project.folder / "diaries/1931").mkdir(parents=True)
    (project.folder / "diaries/1931/a.txt").write_text(sentence(900, 1), encoding="utf-8")
    for number, name in enumerate(same := ["x/data/more.jsonl", "y/data/more.jsonl"]):
        (project.folder / name).parent.mkdir(parents=True)
        write_jsonl(project.folder / name, [okhc(name, sentence(901, number))])
    diaries = {"name": "diaries", "files": "diaries/**/*.txt", "layout": "text", "year": 1931, "license": "MIT"}
    project.set(files=["[abc].jsonl", *same], sources=[diaries], seed=5, filters={"late": "year > 1950"})
    project.build()
    text = (project.out / "han2han-rl-data/recipe.yaml").read_text(encoding="utf-8")
    private = yaml.safe_load(project.config.read_text(encoding="utf-8"))["pool"]["leakage"]
    assert str(tmp_path) not in text and "polars 2." in text and "eval.txt" not in text

    stranger = Project(shutil.copytree(project.folder, tmp_path / "stranger", ignore=shutil.ignore_patterns("out")))
    for role, (name,) in ((role, names) for role, names in yaml.safe_load(text)["pool"]["leakage"].items() if names):
        (stranger.folder / private[role]).rename(stranger.folder / name)
    stranger.config.write_text(f"{text}out: out\n", encoding="utf-8")
    stranger.build()
    assert data_of(stranger) == data_of(project)

    assert han2han("diff", project.out, stranger.out, "--exit-code").exit_code == 0
    stranger.set(seed=6)
    stranger.build()
    assert [han2han("diff", project.out, stranger.out, *more).exit_code for more in ([], ["--exit-code"])] == [0, 1]


def test_an_edited_recipe_fails_the_check_and_a_users_own_is_not_overwritten(built):
    (path := built.out / "han2han-rl-data/recipe.yaml").write_text(HEADING)
    built.assert_check_fails("files_match_manifest")
    path.write_text("mine")
    (path.parent / ".manifests/recipe.sha256").unlink()  # as in a folder of version 0.1.0
    assert "not overwritten" in built.han2han("build").output
    assert path.read_text() == "mine"


def test_two_datasets_with_different_files_of_one_name_get_a_folder_each(tmp_path):
    turns = [{"text": f"<usr> 질문 {number}번은요?\n<bot> 답은 {number}입니다."} for number in range(6)]
    pairs = [{"instruction": f"물음 {number}번은요?", "output": f"대답은 {number}입니다."} for number in range(6)]
    recipe = {"out": "out"}
    for name, rows in {"replay": turns, "komagpie": pairs}.items():
        (folder := tmp_path / "mine" / f"from-{name}").mkdir(parents=True)
        write_jsonl(folder / "rows.jsonl", rows)
        shutil.copytree(folder, tmp_path / "stranger" / name)
        recipe[name] = {"files": f"from-{name}/rows.jsonl", "train_size": 3, "validation_size": 1}
    mine, stranger = Project(tmp_path / "mine"), Project(tmp_path / "stranger")
    mine.config.write_text(yaml.safe_dump(recipe))
    assert mine.han2han("build").exit_code == 0
    stranger.config.write_text((mine.out / "han2han-rl-data/recipe.yaml").read_text("utf-8") + "out: out\n", "utf-8")
    assert stranger.han2han("build").exit_code == 0
    assert data_of(stranger) == data_of(mine) and len(data_of(mine)) == 4


def test_a_masked_filter_is_refused_where_it_would_let_its_rows_back_in(project):
    project.set(filters={"caller": "target LIKE '%010-2345-6789%'"})
    project.build()
    project.config.write_text(text := (project.out / "han2han-rl-data/recipe.yaml").read_text("utf-8"), "utf-8")
    result = project.han2han("build")
    assert "2345" not in text and result.exit_code == 1
    assert "pool.filters.caller" in result.output and "without the personal data" in result.output
