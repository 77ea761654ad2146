from tests.backend.seats import plain_image


def test_the_status_follows_each_step_of_an_images_way(seat, project, lead, grader):
    boss, own, image = seat(lead), seat(grader), plain_image(project)
    path, chosen = f"images/{image.pk}", {"image_ids": [image.pk]}
    boss.set(review_required=True)

    def decide(decision, **body):
        boss.post(f"{path}/versions/{boss.get(f'{path}/versions')[0]['id']}/{decision}", **body)

    def give_back():
        decide("return", comments=[{"text": "Look again.", "x": None, "y": None}])

    for step, status, has_reference in [
        (lambda: boss.assign([image], [grader]), "queued", False),
        (lambda: boss.post("images/unassign", **chosen), "unlabelled", False),
        (lambda: own.post(f"{path}/skip", reason="Blurred"), "skipped", False),
        (lambda: boss.post("images/unskip", **chosen), "unlabelled", False),
        (lambda: own.submit(image), "in_review", False),
        (give_back, "returned", False),
        (lambda: own.post(f"{path}/skip", reason="Blurred"), "skipped", False),
        (lambda: boss.post("images/unskip", **chosen), "returned", False),
        (lambda: own.post(f"{path}/skip", reason="Blurred"), "skipped", False),
        (lambda: own.submit(image), "in_review", False),
        (lambda: decide("approve"), "checked", True),
        (lambda: boss.assign([image], [grader]), "checked", True),
        (lambda: own.submit(image), "in_review", True),
        (give_back, "returned", True),
    ]:
        step()
        shown = boss.get(path)
        assert (shown["status"], shown["point_count"] is not None) == (status, has_reference)
        assert bool(shown["skip_reason"]) == (status == "skipped")
