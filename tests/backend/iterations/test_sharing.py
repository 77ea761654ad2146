"""A model that leaves the lab names nobody, and still guards the test split at home."""

from backend.accounts.projects import create_project
from ml.detection.card import read_card
from ml.detection.load import load_detector
from tests.backend.lab import Lab, starter_with
from tests.backend.seats import plain_image
from tests.lab_files import image


def download(lab, model_id):
    return lab.client.get(f"/api/projects/{lab.project.pk}/models/{model_id}/file").getvalue()


def learned_from(lab, name):
    (model,) = (one for one in lab.get("models")["models"] if one["name"] == name)
    return model["subjects"], model["unnamed_subjects"]


def test_a_download_names_no_subject_and_is_known_again(lab, lead, run_jobs, settings, tmp_path):
    codes = ("ZQ_7701", "ZQ_7702", "ZQ_7703")
    erased = plain_image(lab.project, subject=codes[0]).batch.subject
    # A file that lists its codes, as those of 0.1.0 do.
    model_id = lab.upload_model("ours", starter_with("confocal", subjects=codes))
    lab.post(f"subjects/{erased.pk}/erase", confirm_code=erased.code)
    assert learned_from(lab, "ours") == (list(codes[1:]), 1)

    (path := tmp_path / "ours.safetensors").write_bytes(content := download(lab, model_id))

    assert b"zq_77" not in content.lower()
    assert len(load_detector(path).card.subjects) == 3
    lab.run_jobs = lambda: run_jobs(may_fail=True)
    lab.upload_model("ours", content)
    assert "has this model already" in lab.project.jobs.filter(kind="model").last().error

    # A restored backup has the database, and a new installation's key.
    settings.SECRET_KEY_FALLBACKS, settings.SECRET_KEY = [settings.SECRET_KEY], "another" * 8
    other = Lab(lead, create_project(name="Other", lead=lead), run_jobs)
    for code in ("zq_7702", "ZQ_7709"):
        plain_image(other.project, subject=code)
    other.upload_model("back", content)
    assert learned_from(other, "back") == (["zq_7702"], 2)
    other.move("zq_7702", "test", expect=409)
    other.move("ZQ_7709", "test")
    refused = other.desk.preview({"ZQ_7703_a.tif": image()}, split="test")
    assert "learned by a model" in refused["remarks"][0]["message"]

    (theirs := tmp_path / "theirs").write_bytes(download(lab, model_id))
    assert not {*read_card(theirs).subjects} & {*read_card(path).subjects}
