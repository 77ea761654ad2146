"""`coneloop worker`."""

import time

import click

from backend.jobs.kinds import Queue
from backend.operations.processes import until_interrupted
from backend.operations.supervisor import running_workers


@click.command()
@click.option(
    "--queue",
    type=click.Choice([queue.value for queue in Queue]),
    help="long trains and detects; short imports, exports and measures. The default is both.",
)
def command(queue: str | None) -> None:
    """Run workers alone, on this machine or on another that shares the lab's settings."""
    queues = [Queue(queue)] if queue else list(Queue)
    with until_interrupted(), running_workers(queues):
        click.echo(f"Working on {' and '.join(queues)} jobs. Ctrl-C stops it.")
        while True:
            time.sleep(3600)
