import pytest

from tests.backend.seats import plain_image


def test_the_second_graders_row_is_the_agreement_pages_even_after_settling(
    project, lab, seat, grader, grader2, run_jobs
):
    lab.take_in("S1", 2, checked=True)
    lab.take_in("S3", split="test", checked=True)
    image = plain_image(project, subject="S2")
    seat(grader).submit(image)
    lab.assign([image], [grader2], blind=True)
    seat(grader2).open(image).remove(1).remove(2).remove(3).remove(4).submit()
    settlement = f"images/{image.pk}/settlement"
    first = lab.get(settlement)["first_version_id"]
    lab.post(settlement, first_version_id=first, sides=["second"] * 4)
    lab.post("cross-validations", steps=1)
    run_jobs()

    (result,) = lab.get("cross-validations")
    model, second = result["table"]
    assert (result["subjects"], model["method"], model["images"]) == (2, "AA-U-Net", 3)
    assert (second["method"], second["images"]) == ("Second grader", 1)
    on_the_page = lab.get("agreement")["rows"][0]
    assert second["dice"]["mean"] == on_the_page["dice"]["mean"] == pytest.approx(16 / 20)


def test_one_training_subject_is_too_few(lab):
    lab.take_in("S1", checked=True)
    lab.take_in("S2", split="test", checked=True)
    lab.post("cross-validations", expect=409)
