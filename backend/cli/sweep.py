"""`coneloop sweep`."""

import threading

import click

from backend.jobs.sweep import keep_sweeping
from backend.operations.processes import until_interrupted


@click.command()
def command() -> None:
    """Run the watch over jobs alone: it fails those whose worker died, and resends lost ones."""
    with until_interrupted():
        click.echo("Watching over jobs. Ctrl-C stops it.")
        keep_sweeping(threading.Event())
