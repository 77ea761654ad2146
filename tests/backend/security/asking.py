"""Requests that leave nothing behind."""

import shutil

from django.conf import settings
from django.db import transaction
from rest_framework.test import APIClient


def ask(full, user, method, path, *, body=None, query=None, **ids):
    """The route is filled in from the full project, apart from `ids`."""
    client = APIClient()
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
    if method != "GET" and response.status_code < 300:
        shutil.copytree(f"{settings.MEDIA_ROOT}-copy", settings.MEDIA_ROOT, dirs_exist_ok=True)
    return response
