"""docker-compose.yml, as Compose reads it, and its services as plain processes."""

import json
import os
import secrets
import shutil
import subprocess
import sys

import pytest
import requests

from tests.lab_servers import lab_servers
from tests.requirements import ROOT, missing, program
from tests.services import Service, coneloop, wait_until

VARIABLES = {
    "CONELOOP_URL": "https://coneloop.example.org",
    "CONELOOP_SECRET_KEY": secrets.token_urlsafe(50),
    "POSTGRES_PASSWORD": secrets.token_hex(8),
    "REDIS_PASSWORD": secrets.token_hex(8),
}


def compose_config(variables):
    compose = [shutil.which("docker-compose")] if shutil.which("docker-compose") else None
    command = [*(compose or [program("docker"), "compose"]), "--env-file", os.devnull]
    return subprocess.run(
        [*command, "--profile", "gpu", "config", "--format", "json"],
        cwd=ROOT,
        env={"PATH": os.environ["PATH"], "HOME": os.environ.get("HOME", "")} | variables,
        capture_output=True,
        text=True,
    )


@pytest.fixture(scope="module")
def services():
    result = compose_config(VARIABLES)
    if "docker: unknown command" in result.stderr or "unknown flag" in result.stderr:
        missing("Docker Compose is not installed")
    assert result.returncode == 0, result.stderr
    return json.loads(result.stdout)["services"]


@pytest.mark.parametrize("left_out", VARIABLES)
def test_no_secret_has_a_default(services, left_out):
    result = compose_config({name: VARIABLES[name] for name in VARIABLES if name != left_out})
    assert (result.returncode != 0, left_out in result.stderr) == (True, True)


def test_only_the_web_app_has_a_port_and_only_on_loopback(services):
    ports = {name: [p["host_ip"] for p in one.get("ports", ())] for name, one in services.items()}
    assert {name: hosts for name, hosts in ports.items() if hosts} == {"web": ["127.0.0.1"]}


def test_the_services_commands_run_and_pass_their_own_health_checks(services, tmp_path):
    started = []
    with lab_servers() as servers:
        env = services["web"]["environment"] | servers | {"CONELOOP_DATA": str(tmp_path)}
        try:
            for name in ("worker", "sweep", "web"):
                command = [
                    word.replace("0.0.0.0", "127.0.0.1") for word in services[name]["command"]
                ]
                started.append(Service(*command[1:], env=env))
            for name in ("worker", "sweep"):
                check = services[name]["healthcheck"]["test"][2:]
                wait_until(lambda check=check: coneloop(*check, env=env).returncode == 0)

            public = {"Host": "coneloop.example.org"}
            plain = requests.get(started[-1].url, headers=public, allow_redirects=False)
            assert plain.headers["Location"] == "https://coneloop.example.org/"
            secure = public | {"X-Forwarded-Proto": "https"}
            proxied = requests.get(started[-1].url, headers=secure, allow_redirects=False)
            assert "Secure" in proxied.headers["Set-Cookie"]
            assert "default-src 'none'" in proxied.headers["Content-Security-Policy"]

            manage = [sys.executable, ROOT / "manage.py", "check", "--deploy"]
            settings = {
                "DJANGO_SETTINGS_MODULE": "backend.settings",
                "DJANGO_ALLOW_ASYNC_UNSAFE": "",
            }
            subprocess.run(
                [*manage, "--fail-level", "WARNING"], env=os.environ | env | settings, check=True
            )
        finally:
            for service in started:
                service.kill()
