"""What people stored in a lab's first project, as its API shows it."""

from types import SimpleNamespace


def read_lab(client):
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
