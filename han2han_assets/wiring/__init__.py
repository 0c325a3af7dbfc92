"""Only the migration of Dagster homes whose settings name this package."""
