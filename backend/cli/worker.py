"""`coneloop worker`."""

import time

import click

from backend.jobs.kinds import Queue
from backend.operations.processes import until_interrupted
from backend.operations.supervisor import running_workers


@click.command()
@click.option(
    "--queue",
    type=click.Choice([*(queue.value for queue in Queue), "both"]),
    default="both",
    show_default=True,
    help="long trains and detects; short imports, exports and measures.",
)
def command(queue: str) -> None:
    """Run workers alone, on this machine or on another that shares the lab's settings."""
    queues = list(Queue) if queue == "both" else [Queue(queue)]
    with until_interrupted(), running_workers(queues):
        click.echo(f"Working on {' and '.join(queues)} jobs. Ctrl-C stops it.")
        while True:
            time.sleep(3600)
