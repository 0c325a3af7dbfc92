"""Ten assets that do nothing: what Dagster costs before any work is done."""

import dagster as dg


def empty(number: int) -> dg.AssetsDefinition:
    @dg.asset(name=f"empty_{number}", deps=[f"empty_{number - 1}"] if number else [])
    def nothing() -> None: ...

    return nothing


defs = dg.Definitions(assets=[empty(number) for number in range(10)], executor=dg.in_process_executor)
