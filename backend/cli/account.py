"""`coneloop account`."""

import click

from backend.accounts import audit
from backend.accounts.users import create_user, find_user, generated_password, reset_password


@click.command()
@click.argument("name")
@click.option("--admin", is_flag=True, help="Make it an administrator: a lead in every project.")
def command(name: str, admin: bool) -> None:
    """Create the account NAME, or reset its password if it exists. Prints the new password."""
    if user := find_user(username=name):
        action, password = "Reset a password", reset_password(user=user)
        user.is_superuser |= admin
        user.save(update_fields=["is_superuser"])
    else:
        action, password = "Created an account", generated_password()
        user = create_user(username=name, password=password, administrator=admin)
    who = f"{user.username} (administrator)" if user.is_superuser else user.username
    audit.record(action=action, detail=who)
    click.echo(f"{action}: {who}\nPassword: {password}")
