"""What people stored in a frozen lab, as its API and its exports show it."""

import json
import zipfile
from types import SimpleNamespace

VISITS = "Simulated visits"


def verdicts_in(export, fields=("x", "y", "is_lost", "author", "created_at")):
    with zipfile.ZipFile(export) as archive:
        images = json.loads(archive.read("manifest.json"))["images"]
    return [(one["name"], *map(each.get, fields)) for one in images for each in one["verdicts"]]


def read_lab(client):
    """The first project."""
    from tests.backend.annotations.tabs import Tab

    def get(path):
        answer = client.get(f"/api/projects/1{path}")
        assert answer.status_code == 200, answer.content
        return answer.json()

    answers = {path: get(path) for path in ("", "/members", "/subjects", "/iterations", "/models")}
    answers["/dashboard"] = {name: get("/dashboard")[name] for name in ("scores", "corrections")}
    for image in get("/images")["results"]:
        path = f"/images/{image['id']}"
        draft = Tab(client, SimpleNamespace(project_id=1, pk=image["id"]))
        answers[f"{path}/draft"] = [list(xy) for xy in draft.positions]
        answers |= {one: get(one) for one in (path, f"{path}/pixels", f"{path}/versions")}
        for version in answers[f"{path}/versions"]:
            answers[f"{path}/versions/{version['id']}"] = get(f"{path}/versions/{version['id']}")
    return answers
