"""`coneloop serve`."""

import click

from backend.cli.web import announce, host_option, port_option
from backend.jobs.kinds import Queue
from backend.operations.processes import until_interrupted
from backend.operations.supervisor import running_sweep, running_workers
from backend.operations.web_server import listen


@click.command()
@host_option
@port_option
def command(host: str, port: int) -> None:
    """Run the web app and its workers. Data lives in the folder that CONELOOP_DATA names."""
    serve_requests = listen(host=host, port=port)
    with until_interrupted(), running_workers(Queue), running_sweep():
        announce(port=port)
        serve_requests()
