"""The `han2han` command. Each command imports what it needs when it runs, so that `--help` answers at once."""

from han2han_assets.cli.commands import main

__all__ = ["main"]
