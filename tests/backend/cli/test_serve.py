import re
import signal

import psutil
import pytest
import requests

from backend.cli.main import SUBCOMMANDS, main
from tests.services import Remote, Service, coneloop, own_lab, wait_until


@pytest.fixture
def started(tmp_path):
    services = []

    def start(command):
        services.append(Service(command, env=own_lab(tmp_path)))
        return services[-1]

    yield start
    for service in services:
        service.kill()


def test_a_first_start_is_private_says_how_to_begin_and_ends_on_ctrl_c(started, tmp_path):
    server = started("serve")
    assert re.search(rf"{server.url}/setup#\w{{32}}", server.output)
    assert requests.get(f"{server.url}/api/projects").status_code == 401
    process = psutil.Process(server.process.pid)
    assert {c.laddr.ip for c in process.net_connections() if c.status == "LISTEN"} == {"127.0.0.1"}
    checks = ("database", "broker", "workers", "files")
    wait_until(lambda: coneloop("doctor", *checks, env=own_lab(tmp_path)).returncode == 0)

    second = coneloop("serve", *server.arguments[1:], env=own_lab(tmp_path))
    assert (second.returncode, "--port chooses another" in second.stderr) == (1, True)

    workers = server.descendants()
    assert len(workers) == 2
    server.process.send_signal(signal.SIGINT)
    assert server.process.wait(60) == 0
    assert not [worker for worker in workers if worker.is_running()]
    assert "Traceback" not in server.output


def test_the_demo_prints_logins_that_work_and_its_web_process_has_no_torch(started):
    demo = started("demo")
    password = re.search(r"demo-lead +(\w+)", demo.output)[1]
    client = Remote(demo, username="demo-lead", password=password)
    projects = client.get("/api/projects").json()
    assert [project["simulated"] for project in projects] == [True] * 3
    assert "/projects/1/dashboard" in demo.output
    for page in ("dashboard", "models", "training-choices", "analysis", "images/1/draft"):
        assert client.get(f"/api/projects/1/{page}").ok
    libraries = [one.path for one in psutil.Process(demo.process.pid).memory_maps()]
    assert [path for path in libraries if "numpy" in path]
    assert not [path for path in libraries if "libtorch" in path]


def test_the_demo_adds_no_accounts_to_a_lab_in_use(tmp_path):
    coneloop("account", "lead", env=own_lab(tmp_path), check=True)
    refusal = coneloop("demo", env=own_lab(tmp_path), timeout=120)
    assert (refusal.returncode, "in use" in refusal.stderr) == (1, True)


@pytest.mark.parametrize("name", SUBCOMMANDS)
def test_every_command_has_help(name, capsys):
    assert main([name, "--help"], prog_name="coneloop", standalone_mode=False) == 0
    assert f"Usage: coneloop {name}" in capsys.readouterr().out
