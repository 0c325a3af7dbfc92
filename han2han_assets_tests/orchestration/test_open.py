"""Our definitions among a user's own, and a history that tells the truth."""

import json
import os
import shutil
import tarfile
from pathlib import Path

import dagster as dg
import polars as pl
import pytest

from han2han_assets import build_definitions, open_build
from han2han_assets.orchestration.home import prepare_home
from han2han_assets.orchestration.versions import code_versions
from han2han_assets_tests.support import files_of, first, han2han, shell

ROOT = Path(__file__).parents[2]
MINE = """
import dagster as dg, polars as pl
from han2han_assets.definitions import defs
@dg.asset(ins={"rows": dg.AssetIn(["pool", "release"])})
def height(rows: pl.DataFrame) -> int:
    return rows.height
resources = {"io_manager": dg.FilesystemIOManager(base_dir="mine")}
defs = dg.Definitions.merge(defs, dg.Definitions([height], resources=resources, executor=dg.multiprocess_executor))
"""


def materialize(project, selection="pool*", instance=None, **keys):
    defs = build_definitions(project.config)
    job = dg.Definitions.merge(defs, dg.Definitions(jobs=[dg.define_asset_job("job", selection)])).resolve_job_def(
        "job"
    )
    config = {"resources": {"pool": {"config": keys}}}
    return job.execute_in_process(config, instance=instance, raise_on_error=False)


def test_every_asset_loads_as_a_frame(built):
    defs = build_definitions(built.config)
    for key in open_build(built.out).assets():
        assert defs.load_asset_value(key.split("/")).equals(open_build(built.out).rows(key))
    lazy = defs.load_asset_value(["pool", "train"], python_type=pl.LazyFrame)
    assert lazy.collect().equals(built.split("train"))
    assert defs.load_asset_value("pool")["name"].to_list()[:3] == ["a.jsonl", "b.jsonl", "c.jsonl"]


def test_a_users_executor_and_io_manager_stay_theirs(built):
    Path("mine.py").write_text(MINE)
    built.set(train_size=150)
    selection = "pool/train,pool/release,height"
    result = shell(
        "dagster", "asset", "materialize", "-f", "mine.py", "--select", selection, HAN2HAN_CONFIG=built.config
    )
    assert result.returncode == 0, result.stderr
    assert "multiprocess executor" in result.stderr
    assert (Path("mine/height").exists(), built.split("train").height) == (True, 150)


def test_importing_changes_nothing_in_the_process():
    code = """
import gc, os, signal, sys
import dagster, polars
state = lambda: (gc.get_threshold(), sys.getswitchinterval(), dict(os.environ), list(sys.path), signal.getsignal(2))
before = state()
from han2han_assets.definitions import defs
assert state() == before and defs.executor is None and not os.listdir()
"""
    result = shell("python", "-c", code)
    assert result.returncode == 0, result.stderr


def test_a_failed_check_stops_the_stages_after_it(built):
    built.corrupt("pd_documents", first(okhc_id="b7"))
    built.set(min_length=11)
    before = sorted(built.out.glob(".work/pool/clean/*"))
    assert built.han2han("build").exit_code == 1
    assert sorted(built.out.glob(".work/pool/clean/*")) == before


def test_only_the_recipes_datasets_are_defined_but_one_that_is_named_builds(tmp_path):
    Path("recipe.yaml").write_text("{sample: true, pool: {}}")
    keys = build_definitions("recipe.yaml").resolve_asset_graph().get_all_asset_keys()
    assert {key.path[0] for key in keys} == {"pool"}
    command = ["dagster", "asset", "materialize", "-m", "han2han_assets.definitions", "--select", "rlhf*"]
    assert shell(*command, HAN2HAN_CONFIG="recipe.yaml").returncode == 0
    assert Path("data/sample/rlhf/train.jsonl").exists()


@pytest.mark.parametrize(
    ("keys", "first_marked"),
    [
        ({"seed": 1}, "eval"),
        ({"min_hanja_ratio": 0.1}, "clean"),
        ({"filters": {"late": "year > 1939"}}, "leak_free"),
        ({"copy_of": None}, "release"),
        ({"copy_of": None, "license": "MIT"}, "pool"),
        ({"files": "a.jsonl"}, "pool"),
    ],
)
def test_an_edit_marks_all_that_it_affects(project, keys, first_marked):
    before = code_versions(project.open())
    project.set(**keys)
    names = list(before)
    assert [name for name, now in code_versions(project.open()).items() if now != before[name]] == names[
        names.index(first_marked) :
    ]


def test_another_folder_or_an_edited_input_marks_everything(project):
    versions = [code_versions(project.open())]
    (project.folder / "eval.txt").write_text("다른 글")
    versions.append(code_versions(project.open()))
    project.config.write_text(project.config.read_text().replace("out: out", "out: other"))
    versions.append(code_versions(project.open()))
    assert all(len({each[name] for each in versions}) == 3 for name in versions[0])


def test_after_an_override_checks_and_refusals_tell_the_truth(project):
    result = materialize(project, min_hanja_ratio=0.1, train_size=100)
    train = result.asset_materializations_for_node("pool__train")[0]
    assert "min_hanja_ratio=0.1" in train.metadata["settings"].value
    assert train.tags["dagster/code_version"] != code_versions(project.open())["train"]

    checks = materialize(project, dg.AssetSelection.checks_for_assets(["pool", "train"])).get_asset_check_evaluations()
    results = {check.check_name: check for check in checks}
    assert len(results) > 10 and all(check.passed for check in checks)
    assert results["train_size"].description == "100 of 100 rows"
    assert [results["corpus_cap"].metadata[name].value for name in ("measured", "limit")] == [0.5, 0.5]

    (failure,) = materialize(project, "pool/eval").get_step_failure_events()
    refusal = failure.step_failure_data.user_failure_data.description
    assert "pool/clean was last built with pool.min_hanja_ratio set to 0.1, but this run has 0.15" in refusal


def test_every_check_gives_a_figure_or_says_that_it_does_not_apply(project):
    project.set(leakage={})
    for check in materialize(project).get_asset_check_evaluations():
        assert ("limit" in check.metadata) != check.description.startswith("Does not apply"), check.check_name
        assert not (check.metadata["applies"].value and check.check_name == "no_leakage")


def test_a_run_that_is_executed_again_repeats_its_settings(project):
    def execute(load, **options):
        job = dg.build_reconstructable_job(__name__, "pool_job", (str(project.config), load), None, str(ROOT))
        return dg.execute_job(job, instance, raise_on_error=True, **options).run_id

    with dg.instance_for_test() as instance:
        earlier, before = execute(1), files_of(project.out)
        project.set(seed=1)
        execute(2)
        assert files_of(project.out) != before
        execute(3, reexecution_options=dg.ReexecutionOptions(earlier))
    assert files_of(project.out) == before


def pool_job(config, load):
    """Dagster loads a job once for each set of arguments."""
    return build_definitions(config).resolve_job_def("build_pool")


def test_a_home_that_is_not_ours_gets_only_the_run(project, tmp_path):
    (home := tmp_path / "theirs").mkdir()
    os.environ["DAGSTER_HOME"] = str(home)
    assert project.han2han("build").exit_code == 0
    assert {path.name for path in home.iterdir()} <= {"history", "schedules", "storage"}
    with dg.DagsterInstance.get() as instance:
        assert instance.get_runs_count() == 1


@pytest.fixture
def released(tmp_path):
    """A project with all five datasets and its Dagster home, as version 0.1.0 wrote them."""
    with tarfile.open(Path(__file__).with_name("written_by_0.1.0.tar.xz")) as archive:
        archive.extractall(tmp_path, filter="data")
    os.environ["DAGSTER_HOME"] = str(tmp_path / "home")


@pytest.mark.parametrize("opener", ["han2han", "dagster"])
def test_a_home_of_the_first_release_keeps_its_history(released, opener):
    with Path("home/dagster.yaml").open("a") as settings:
        settings.write("\n# mine\nretention: {}\n")
    if opener == "dagster":
        assert "han2han_build" in shell("dagster", "run", "list").stdout
    else:
        prepare_home()
    settings = Path("home/dagster.yaml").read_text()
    assert "PooledEventLog" not in settings and "# mine" in settings and "DefaultRunCoordinator" in settings
    assert han2han("build", "rlhf", "--config", "recipe.yaml").exit_code == 0
    with dg.DagsterInstance.get() as instance:
        assert [run.status.value for run in instance.get_runs()] == ["SUCCESS"] * 2
        assert len(instance.fetch_materializations(dg.AssetKey(["rlhf", "train"]), 9).records) == 2


def test_a_folder_of_the_first_release_opens_whole(released):
    shutil.copytree("out", "before")
    build = open_build("out")
    for path in Path("out/stats").iterdir():
        for stage in (stats := json.loads(path.read_text(encoding="utf-8")))["stages"]:
            key = f"{stats['dataset']}/{stage['name']}"
            assert (build.rows(key).height, build.dropped(key).height) == (
                stage["rows"],
                sum(drop["rows"] for drop in stage["drops"]),
            )
    # Its cards credit local files to upstreams, and Keural saw only some fields of its benchmark.
    failed = {line.split()[2] for line in han2han("check", "-c", "recipe.yaml").output.splitlines() if "FAILED" in line}
    assert failed == {"terms_hold:", "compared_with_recipe:"}
    for command in (["explain", "a7"], ["rows", "keural/train"], ["report"], ["prompts", "--size", 2], ["build"]):
        assert han2han(*command, "-c", "recipe.yaml").exit_code == 0
    assert "pool: the released rows are the same" in han2han("diff", "before", "out").output
