"""The image list, the queue and the dashboard with 2,000 images, and with 20,000.

python -m benchmarks.large_projects sqlite|postgresql
"""

import os
import sys
import tempfile
import timeit
from contextlib import nullcontext
from pathlib import Path
from statistics import median
from typing import Any

from backend.startup import set_up_django
from benchmarks.markdown import print_table
from tests.lab_servers import lab_servers
from tests.services import own_lab

SIZES = (2_000, 20_000)
PAGES = {
    "Image list": "images",
    "List, by status": "images?status=queued",
    "List, searched": "images?search=0007",
    "Queue": "queue",
    "Dashboard": "dashboard",
}


def measure() -> None:
    set_up_django()
    from django.db import connection
    from django.test import Client
    from django.test.utils import CaptureQueriesContext

    from backend.operations.upgrade import prepare_database
    from tests.large_project import large_project

    prepare_database()
    projects = [large_project(size) for size in SIZES]
    connection.cursor().execute("ANALYZE")
    client = Client(SERVER_NAME="localhost")
    client.force_login(projects[0].memberships.get().user)

    def cost(project: Any, page: str) -> tuple[int, float]:
        def get() -> None:
            assert client.get(f"/api/projects/{project.pk}/{page}").status_code == 200

        get()
        with CaptureQueriesContext(connection) as queries:
            get()
        return len(queries), 1000 * median(timeit.repeat(get, number=1, repeat=31))

    rows = []
    for name, page in PAGES.items():
        (few, few_ms), (many, many_ms) = (cost(project, page) for project in projects)
        times = [f"{few_ms:.1f} ms", f"{many_ms:.1f} ms", f"{many_ms / few_ms:.1f}"]
        rows.append([name, f"{few}, {many}", *times])
    print_table([connection.vendor, "Queries", *(f"{n:,} images" for n in SIZES), "Ratio"], rows)


if __name__ == "__main__":
    servers = lab_servers() if sys.argv[1] == "postgresql" else nullcontext({})
    with tempfile.TemporaryDirectory() as folder, servers as variables:
        os.environ |= own_lab(Path(folder)) | variables
        measure()
