"""The docs say what the code does."""

import json
import re
from pathlib import Path

import pytest
from pydantic import BaseModel

from han2han_assets.datasets.catalog import DATASETS
from han2han_assets.datasets.keural.recipe import Source
from han2han_assets.datasets.pool.recipe import Source as PoolSource
from han2han_assets.pipeline.section import Section
from han2han_assets.recipe import Recipe
from han2han_assets.release.checks import checks_on

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def key_rows(model, prefix="", without=()):
    for name, field in model.model_fields.items():
        default = field.get_default(call_default_factory=True)
        if name in without:
            continue
        if isinstance(default, BaseModel):
            yield from key_rows(type(default), f"{name}.")
            continue
        written = "" if field.is_required() else json.dumps(default, ensure_ascii=False, default=str)
        shown = "required" if not written else f"`{written}`" if len(written) < 45 else "see `han2han init -`"
        description = field.description.replace("<", r"\<").replace("|", r"\|")
        yield f"| `{prefix}{name}` | {shown} | {description} |"


def key_tables():
    rows = {"Top level": key_rows(Recipe), "In every dataset's section": key_rows(Section)}
    rows |= {f"`{name}`": key_rows(each.section, without=Section.model_fields) for name, each in DATASETS.items()}
    rows |= {"Each of `pool.sources`": key_rows(PoolSource), "Each of `keural.sources`": key_rows(Source)}
    header = "| key | default | meaning |\n|---|---|---|"
    return "\n".join("\n".join([f"### {title}\n", header, *lines, ""]) for title, lines in rows.items())


def test_the_recipe_reference_is_the_models():
    assert (ROOT / "docs/recipe.md").read_text(encoding="utf-8").split("## Keys\n\n")[1] == key_tables()


def test_every_stage_and_check_is_listed():
    words = set(re.findall(r"\w+", (ROOT / "docs/assets.md").read_text(encoding="utf-8")))
    for dataset in DATASETS.values():
        assets = [*dataset.stages, "release"]
        assert {*assets, *(check.name for asset in assets for check in checks_on(dataset, asset))} <= words


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")):
        target = page.parent / path if path else page
        assert target.exists()
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", target.read_text(encoding="utf-8"))
            assert anchor in [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]
