from django.core.files.uploadedfile import SimpleUploadedFile
from playwright.sync_api import expect

from backend.storage import stored_names
from ml.simulator import simulate_cones
from ml.simulator.files import image_files, point_file
from tests.faults.watching import IMPATIENT, fresh, wait_for_state
from tests.services import wait_until

IMAGES = 80


def test_a_server_killed_in_mid_import_shows_none_of_it_until_it_is_tried_again(
    start_service, open_browser, api, project, lead
):
    server, client = start_service("serve", **IMPATIENT), api(lead)
    imports = f"/api/projects/{project.pk}/imports"
    url = f"{imports}/{client.post(imports).json()['id']}"
    for location in range(IMAGES):
        image = simulate_cones(size_px=48, location=location)
        files = image_files(image) | point_file(image)
        body = {"files": [SimpleUploadedFile(*file) for file in files.items()], "paths": [*files]}
        assert client.post(f"{url}/files", body, format="multipart").status_code < 300
    assert client.post(f"{url}/preview", {}).status_code < 300
    wait_for_state(project.jobs.get(kind="import-preview"), "done")

    assert client.post(f"{url}/confirm").status_code < 300
    wait_until(lambda: next(stored_names(project.imports.get().originals_folder), None))
    server.kill()
    assert (project.images.count(), project.subjects.count()) == (0, 0)

    server.start()
    page = open_browser(server, lead)
    page.goto(f"/projects/{project.pk}/jobs")
    expect(page.get_by_text("The worker stopped before it finished")).to_be_visible()
    page.get_by_role("button", name="Try again").click()
    job = project.jobs.get(kind="import")
    wait_until(lambda: fresh(job).attempt == 2)
    wait_for_state(job, "done")
    assert project.images.filter(status="checked").count() == project.images.count() == IMAGES
