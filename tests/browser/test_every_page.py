"""Every page, empty and full, passes axe, fits a laptop and asks nothing of another host."""

import re

from playwright.sync_api import expect

from tests.browser.fixtures import assert_accessible
from tests.full_project import fill_project
from tests.requirements import ROOT

ROUTES = (ROOT / "frontend" / "src" / "shell" / "routes.tsx").read_text(encoding="utf-8")


def pages(group):
    listed = re.search(rf"const {group}\b.*?\n\];", ROUTES, re.DOTALL).group()
    return re.findall(r'page\(\s*"([^"]+)"', listed)


def visit(page, server, addresses):
    requested = []
    page.on("request", lambda request: requested.append(request.url))
    for address in addresses:
        page.goto(address)
        expect(page.get_by_role("heading", level=1)).to_be_visible()
        expect(page.get_by_text("Loading")).to_have_count(0)
        expect(page.get_by_role("alert")).to_have_count(0)
        assert_accessible(page)
        yield address
    assert not [url for url in requested if not url.startswith((server.url, "blob:", "data:"))]


def test_the_pages_of_an_empty_project_say_what_to_do_next(server, page_for, project, lead):
    page, own_content = page_for(lead), ("dashboard", "import", "settings", "team")
    listed = [one for one in pages("framedProjectPages") if "/" not in one]
    assert len(listed) > 15
    for address in visit(page, server, [f"/projects/{project.pk}/{one}" for one in listed]):
        if not address.endswith(own_content):
            expect(page.locator(".empty").first, address).to_be_visible()


def test_the_pages_of_a_full_project(start_service, open_browser):
    full, server = fill_project(), start_service("web")
    within = [*pages("framedProjectPages"), *pages("fullScreenProjectPages")]
    addresses = [
        f"/projects/{full.ids['project_id']}/{one}".replace(":imageId", str(full.ids["image_id"]))
        .replace(":iterationId", str(full.ids["iteration_id"]))
        .replace("dashboard/images", f"dashboard/images?model={full.ids['model_id']}")
        for one in within
    ]
    addresses += ["/" + one.strip("/") for one in pages("homePages")]
    page = open_browser(server, full.people["administrator"])
    assert list(visit(page, server, addresses)) == addresses
    assert list(visit(open_browser(server), server, ["/sign-in"]))
