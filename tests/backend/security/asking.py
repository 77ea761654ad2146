"""Requests that leave nothing behind."""

from django.db import transaction
from rest_framework.test import APIClient


def ask(full, user, method, path, *, body=None, query=None, **ids):
    """The route is filled in from the full project, apart from `ids`."""
    client = APIClient(raise_request_exception=True)
    asked = {"model": full.ids["model_id"], "eccentricities": "0"} if query is None else query
    with transaction.atomic():
        if user:
            client.force_login(user)
        send = getattr(client, method.lower())
        address = path.format_map(full.ids | ids)
        if method == "GET":
            response = send(address, asked)
        else:
            response = send(address, {} if body is None else body, format="json")
        response.body = response.getvalue()
        transaction.set_rollback(True)
    return response
