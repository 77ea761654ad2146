from tests.backend.iterations.study import add_images
from tests.services import coneloop, shared_environment


def test_it_starts_a_worker_waits_and_reports(transactional_db, project, start_service):
    add_images(project, "S1", 2, checked=True)
    add_images(project, "S2", 3)
    add_images(project, "S3", 2, split="test", checked=True)
    command = ("iterate", "--project", project.name, "--steps", 1)
    done = coneloop(*command, env=shared_environment())
    assert done.returncode == 0, done.stderr
    assert "Cones in 2 confocal test images: F1 " in done.stdout
    assert "2 more images wait" in done.stdout

    again = coneloop(*command, env=shared_environment())
    assert again.returncode == 1
    assert "nothing new to learn from" in again.stderr
    assert len(again.stderr.splitlines()) == 1
