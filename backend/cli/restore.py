"""`coneloop restore`."""

from pathlib import Path

import click

from backend.operations.restore import restore_backup


@click.command()
@click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path))
def command(file: Path) -> None:
    """Fill an empty installation from a backup. With DATABASE_URL, this moves it to PostgreSQL."""
    restore_backup(file)
    click.echo(f"Restored {file}.")
