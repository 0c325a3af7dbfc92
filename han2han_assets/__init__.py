"""Korean training data as Dagster assets."""
