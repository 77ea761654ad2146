import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from safetensors.numpy import load, save

from backend.accounts.models import Project, Role
from backend.iterations.proposing.cold_start import prepare_images
from backend.storage import stored_names
from ml.detection.card import METADATA_KEY, read_card
from ml.detection.starters import starter_path
from ml.folders import load_labelled
from ml.samples import Modality
from tests.backend.iterations.study import add_images, check, dashboard, iterate, overall, proposer
from tests.backend.lab import starter_with
from tests.factories import make_image, make_member
from tests.requirements import real_data

STARTER = starter_path(Modality.CONFOCAL)


def upload(client, project, content, name="ours.safetensors"):
    file = SimpleUploadedFile(name, content)
    response = client.post(f"/api/projects/{project.pk}/models", {"file": file}, format="multipart")
    assert response.status_code == 202
    return project.jobs.get(pk=response.json()["id"])


def test_a_model_travels_to_another_project(project, lead, api, run_jobs):
    add_images(project, "S1", 2, checked=True)
    trained, client = iterate(project).model, api(lead)
    download = client.get(f"/api/projects/{project.pk}/models/{trained.pk}/file")

    other = Project.objects.create(name="Other")
    make_member(other, "lead", Role.LEAD)
    (image,) = add_images(other, "S2", 1)
    add_images(other, "S3", 1, split="test", checked=True)
    upload(client, other, download.getvalue())
    run_jobs()
    model = other.trained_models.get(name="ours")
    assert model.card.replace(subjects=()) == trained.card.replace(subjects=())
    assert overall(dashboard(client, other), model)["images"] == 1
    assert proposer(image) == "Starter (confocal)"

    url = f"/api/projects/{other.pk}/models"
    assert client.post(f"{url}/{trained.pk}/choose", {}).status_code == 404
    assert client.post(f"{url}/{model.pk}/choose", {"channel_set": "split"}).status_code == 400
    assert client.post(f"{url}/{model.pk}/choose", {}).status_code == 204
    run_jobs()
    assert proposer(image) == "ours"
    assert client.get(url).json()["in_use"] == [{"channel_set": "confocal", "model": model.pk}]


def without_a_layer():
    weights = load(STARTER.read_bytes())
    weights.popitem()
    return save(weights, {METADATA_KEY: read_card(STARTER).model_dump_json()})


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (lambda: STARTER.read_bytes()[:100_000], "not a model file"),
        (without_a_layer, "do not fit"),
    ],
)
def test_a_bad_upload_is_named_and_leaves_nothing(project, lead, api, run_jobs, content, cause):
    before = set(stored_names("models"))
    job = upload(api(lead), project, content())
    run_jobs(may_fail=True)
    job.refresh_from_db()
    assert job.error.startswith("ours.safetensors: ")
    assert cause in job.error
    assert not project.trained_models.exists()
    assert set(stored_names("models")) == before


def test_a_test_image_that_the_starter_saw_brings_a_warning(project, lead, api, run_jobs):
    folder = real_data("cunefare", "Confocal")
    first = min((folder / "Training Images").iterdir())
    (sample,) = load_labelled([first], folder / "Training Manual Coord")
    check(make_image(project, sample=sample, subject="Renamed", split="test"))
    add_images(project, "S1", 1, split="test", checked=True)
    prepare_images(project=project)
    run_jobs()
    starter = project.trained_models.get()
    overlaps = dashboard(api(lead), project)["overlaps"]
    assert overlaps == [{"model": starter.pk, "images": 1, "subjects": []}]


def test_two_files_of_one_name_become_models_of_two_names(lab):
    for seed in (1, 2):
        lab.upload_model("model", starter_with("confocal", seed=seed))
    assert len(lab.model_ids()) == 2
