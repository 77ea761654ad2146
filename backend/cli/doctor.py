"""`coneloop doctor`."""

import click

from backend.operations.doctor import CHECKS, ON_REQUEST

KNOWN = CHECKS | ON_REQUEST


@click.command()
@click.argument("checks", nargs=-1, type=click.Choice(list(KNOWN)))
def command(checks: tuple[str, ...]) -> None:
    """Check the installation, or the parts named. Exits with 1 if anything is wrong."""
    sound = True
    for name in checks or CHECKS:
        try:
            click.echo(f"ok     {name}: {KNOWN[name]()}")
        except Exception as error:  # One broken part must not hide the state of the others.
            click.echo(f"WRONG  {name}: {' '.join(str(error).split())}")
            sound = False
    if not sound:
        raise SystemExit(1)
