from backend.annotations.models import Version
from tests.backend.iterations.study import add_images


def test_the_table_sets_the_model_beside_the_second_grader(project, lead, api, run_jobs):
    images = add_images(project, "S1", 2, checked=True) + add_images(project, "S2", 1, checked=True)
    add_images(project, "S3", 1, split="test", checked=True)
    half = images[0].sample.points[::2]
    Version.objects.create(
        image=images[0], grading_pass="blind", points=half.to_bytes(), point_count=0, kinds=["cone"]
    )
    client, url = api(lead), f"/api/projects/{project.pk}/cross-validations"
    assert client.post(url, {"steps": 1}).status_code == 201
    run_jobs()

    (result,) = client.get(url).json()
    model, grader = result["table"]
    assert (result["subjects"], model["method"], model["images"]) == (2, "AA-U-Net", 3)
    assert (grader["method"], grader["images"]) == ("Second grader", 1)
    assert 0.3 < grader["true_positive_rate"]["mean"] < 0.7


def test_one_training_subject_is_too_few(project, lead, api):
    add_images(project, "S1", 1, checked=True)
    add_images(project, "S2", 1, split="test", checked=True)
    response = api(lead).post(f"/api/projects/{project.pk}/cross-validations", {})
    assert response.status_code == 409
