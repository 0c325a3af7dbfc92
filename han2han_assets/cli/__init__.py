"""The `han2han` command. Each command imports what it needs when it runs, so that `--help` answers at once."""

from han2han_assets.cli.commands import han2han
from han2han_assets.cli.interrupts import exit_on_interrupt
from han2han_assets.cli.tuning import tune_process


def main() -> None:
    tune_process()
    exit_on_interrupt()
    han2han(prog_name="han2han")
