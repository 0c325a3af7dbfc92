"""Unchanged work is reused, changed work never is, and equal builds give equal bytes."""

import os
import shutil

import pytest

from han2han_assets.errors import UserError
from han2han_assets.orchestration.run import Run
from han2han_assets.pipeline import tasks
from han2han_assets_tests.support import Project, files_of, okhc, sentence, shell, verdicts_of, write_jsonl


def test_nothing_changed_redoes_nothing(built):
    assert built.redone() == []


def test_another_seed_redoes_only_the_draw_and_the_release(built):
    before = built.split("train")
    built.set(seed=1)
    assert built.redone() == ["eval", "train", "release"]
    assert not built.split("train").equals(before)


def test_a_threshold_redoes_its_stage_and_the_later_ones(built):
    built.set(min_length=11)
    assert built.redone()[0] == "clean"


def test_one_more_file_is_the_only_one_parsed(built):
    write_jsonl(built.folder / "more.jsonl", [okhc("more", sentence(600, 0))])
    built.set(files=["more.jsonl", "[abc].jsonl"])
    raw = built.build().built["raw_okhc"]
    assert (raw.tasks, raw.reused) == (4, 3)


def test_an_edit_that_keeps_size_and_time_stamp_is_noticed(built):
    path = built.folder / "b.jsonl"
    status = path.stat()
    path.write_bytes(path.read_bytes().replace(b"1920", b"1820", 1))
    os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))
    built.build()
    assert built.stats()["counts"]["year_too_early"] == 2


def test_builds_give_equal_bytes_whatever_the_folder_or_thread_count(built, tmp_path):
    other = Project(shutil.copytree(built.folder, tmp_path / "다른 [폴더]", ignore=shutil.ignore_patterns("out")))
    assert shell("han2han", "build", "--config", other.config, POLARS_MAX_THREADS=1).returncode == 0
    assert files_of(other.out) == files_of(built.out)


def test_the_size_of_a_batch_changes_no_released_byte(built, monkeypatch):
    before = files_of(built.out)
    shutil.rmtree(built.out)
    monkeypatch.setattr(tasks, "PART_BYTES", 1)
    assert built.build().built["clean"].tasks == 3
    assert files_of(built.out) == before


@pytest.mark.parametrize("harm", [lambda path: path.unlink(), lambda path: path.write_bytes(path.read_bytes()[::-1])])
@pytest.mark.parametrize("pattern", ["clean/*.kept.arrow", "*/*.dropped.arrow", "**/*.json"])
def test_damaged_intermediates_are_made_again(built, pattern, harm):
    before = files_of(built.out)
    for path in (built.out / ".work/pool").glob(pattern):
        harm(path)
    assert built.han2han("check").exit_code == 1
    built.build()
    assert files_of(built.out) == before
    assert all(verdict.passed for verdict in verdicts_of(built.build()))


def test_a_stage_refuses_upstream_rows_from_another_recipe(built):
    built.set(min_year=1900)
    with pytest.raises(
        UserError,
        match=r"pd_documents .* pool.min_year set to 1890, but this run has 1900.*pool\*",
    ):
        Run(built.open()).stage("train")


def test_old_intermediates_go_and_other_files_stay(built):
    strangers = [built.out / name for name in (".work/pool/clean/mine.json", "han2han-rl-data/pool/notes.txt", "x")]
    for path in strangers:
        path.write_text("mine")
    count = len(list(built.out.rglob("*")))
    for length in (11, 12):
        built.set(min_length=length)
        built.build()
    assert len(list(built.out.rglob("*"))) == count
    assert [path.read_text() for path in strangers] == ["mine"] * 3


@pytest.mark.parametrize("name", ["han2han-rl-data/README.md", "han2han-rl-data/pool/eval.parquet", "stats/pool.json"])
def test_a_file_that_no_build_wrote_is_not_overwritten(project, name):
    (path := project.out / name).parent.mkdir(parents=True)
    path.write_text("mine")
    with pytest.raises(UserError, match="not overwritten"):
        project.build()
    assert files_of(project.out) == {name: b"mine"}


def test_a_stage_selected_alone_refuses_an_input_that_has_changed(built):
    (built.folder / "a.jsonl").write_text((built.folder / "a.jsonl").read_text().replace("Public", "Private"))
    with pytest.raises(UserError, match="changed"):
        Run(built.open()).stage("raw_okhc")


def test_a_lost_manifest_fails_the_check_and_is_rebuilt(built):
    before = files_of(built.out)
    (built.out / "han2han-rl-data/.manifests/pool.json").unlink()
    assert "missing or damaged" in built.han2han("check").output
    built.build()
    assert files_of(built.out) == before


def test_a_moved_project_still_passes_its_checks(built, tmp_path):
    result = Project(built.folder.rename(tmp_path / "moved")).han2han("check")
    assert result.exit_code == 0
    assert "another recipe" not in result.output


def test_a_linked_subfolder_is_refused_rather_than_written_through(built, tmp_path):
    pool = built.out / "han2han-rl-data/pool"
    pool.symlink_to(pool.rename(tmp_path / "elsewhere"))
    before = files_of(tmp_path / "elsewhere")
    built.set(seed=1)
    with pytest.raises(UserError, match="is a link"):
        built.build()
    assert files_of(tmp_path / "elsewhere") == before


def test_a_stage_redone_to_the_same_effect_costs_the_later_ones_nothing(built):
    built.set(max_length=119)
    assert built.redone() == ["clean", "release"]
    assert built.stats()["recipe"]["max_length"] == 119
