"""Two machines that share nothing but the database, the broker and a bucket."""

import zipfile

import boto3
import pytest
from moto.server import ThreadedMotoServer

from ml.simulator import simulate_cones
from ml.simulator.files import image_files, point_file
from tests.lab_servers import lab_servers
from tests.services import Remote, Service, coneloop, free_port, wait_until


@pytest.fixture
def lab(monkeypatch):
    port = free_port()
    variables = {
        "AWS_ENDPOINT_URL": f"http://127.0.0.1:{port}",
        "AWS_ACCESS_KEY_ID": "test",
        "AWS_SECRET_ACCESS_KEY": "test",
        "AWS_DEFAULT_REGION": "us-east-1",
        "AWS_EC2_METADATA_DISABLED": "true",
        "CONELOOP_S3_BUCKET": "coneloop",
    }
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    s3 = ThreadedMotoServer("127.0.0.1", port, verbose=False)
    s3.start()
    boto3.client("s3").create_bucket(Bucket="coneloop")
    with lab_servers() as servers:
        yield servers
    s3.stop()


def test_a_study_goes_round_the_loop_with_its_files_in_a_bucket(lab, tmp_path):
    web, worker = (lab | {"CONELOOP_DATA": str(tmp_path / name)} for name in ("web", "worker"))
    images = tmp_path / "images"
    images.mkdir()
    for location in range(4):
        image = simulate_cones(size_px=96, location=location)
        for name, content in (image_files(image) | (point_file(image) if location else {})).items():
            (images / name).write_bytes(content)
    password = coneloop("account", "lead", "--admin", env=web, check=True).stdout.split()[-1]
    services = [Service("worker", env=worker), Service("web", env=web)]
    try:
        coneloop("import", images, "--project", "Study", env=web, check=True)
        client = Remote(services[1], username="lead", password=password)

        def wait_for(started):
            job = f"/api/projects/1/jobs/{started.json()['job']['id']}"
            wait_until(lambda: client.get(job).json()["finished_at"])
            assert client.get(job).json()["error"] == ""

        wait_for(client.post("/api/projects/1/iterations", {"steps": 2}))
        wait_for(client.post("/api/projects/1/exports", {}))
        for path in ("exports/1/download", "models/2/file", "images/1/tiles/confocal/0/0/0"):
            answer = client.get(f"/api/projects/1/{path}")
            assert (answer.status_code, answer.history) == (200, [])
        coneloop("doctor", "files", env=web, check=True)
        coneloop("backup", tmp_path / "backup.zip", env=web, check=True)
    finally:
        for service in services:
            service.kill()
    with zipfile.ZipFile(tmp_path / "backup.zip") as backup:
        assert sum(name.endswith(".safetensors") for name in backup.namelist()) == 2
    assert not list(tmp_path.glob("*/files"))
