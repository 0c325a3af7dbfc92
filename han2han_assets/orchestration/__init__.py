"""Turns declared datasets into Dagster definitions. Only this package imports Dagster."""
