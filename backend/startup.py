"""Setting Django up in a process that `manage.py` did not start."""

import os


def set_up_django() -> None:
    import django

    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "backend.settings")
    django.setup()
