"""Two assets of your own that read the pool. Run: dagster asset materialize -f my_definitions.py --select '*'"""

import dagster as dg
import polars as pl

from han2han_assets import build_definitions


@dg.asset(ins={"train": dg.AssetIn(["pool", "train"])})
def commonest_hanja(train: pl.DataFrame) -> pl.DataFrame:
    """One row is a Hanja, with the number of times that train has it."""
    hanja = train["target"].str.extract_all(r"\p{Han}").explode().alias("hanja")
    return hanja.value_counts(sort=True).head(100)


@dg.asset(ins={"clean": dg.AssetIn(["pool", "clean"])})
def sentences_by_decade(clean: pl.LazyFrame) -> pl.DataFrame:
    """One row is a decade. As the input is lazy, only `year` is read."""
    return clean.group_by(decade=pl.col("year") // 10 * 10).len().sort("decade").collect()


defs = dg.Definitions.merge(
    build_definitions(dg.file_relative_path(__file__, "recipe.yaml")),
    dg.Definitions(
        assets=[commonest_hanja, sentences_by_decade],
        resources={"io_manager": dg.FilesystemIOManager(base_dir="results")},
        executor=dg.in_process_executor,
    ),
)
