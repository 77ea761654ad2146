"""The package, installed outside the checkout as a lab would install it."""

import re
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

import pytest

from tests.requirements import ROOT, program
from tests.services import Remote, Service, own_lab

pytestmark = pytest.mark.packaging


def built_wheel(folder):
    command = [sys.executable, "-m", "pip", "wheel", "--no-deps", "--wheel-dir", folder]
    # From a copy, because the build replaces the bundle and node_modules that other tests use.
    subprocess.run([program("git"), "clone", "--quiet", ROOT, folder / "source"], check=True)
    subprocess.run([*command, folder / "source"], check=True)
    (wheel,) = folder.glob("*.whl")
    return str(wheel)


def git_address(folder):
    return f"git+{ROOT.as_uri()}"


def installed_command(requirement, folder):
    """The new environment borrows the dependencies, and cannot see the checkout."""
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", folder], check=True)
    paths = sysconfig.get_paths("venv", vars={"base": str(folder), "platbase": str(folder)})
    python = shutil.which("python", path=paths["scripts"])
    pip = [sys.executable, "-m", "pip", "--python", python]
    subprocess.run([*pip, "install", "--no-deps", "--no-cache-dir", requirement], check=True)
    Path(paths["purelib"], "dependencies.pth").write_text(sysconfig.get_path("purelib"))
    return shutil.which("coneloop", path=paths["scripts"])


@pytest.mark.parametrize("source", [built_wheel, git_address])
def test_the_demo_and_detection_run_with_nothing_but_the_package(source, tmp_path, monkeypatch):
    coneloop = installed_command(source(tmp_path), tmp_path / "environment")
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("PYTHONPATH", raising=False)

    subprocess.run([coneloop, "simulate", "--out", "images", "--size", "128"], check=True)
    subprocess.run([coneloop, "detect", "images", "--out", "found"], check=True)
    assert min(len(file.read_text().splitlines()) for file in Path("found").iterdir()) > 10

    demo = Service("demo", env=own_lab(tmp_path / "lab"), program=[coneloop])
    try:
        password = re.search(r"demo-lead +(\w+)", demo.output)[1]
        client = Remote(demo, username="demo-lead", password=password)
        assert len(client.get("/api/projects").json()) == 3
        script = re.search(r'src="(/assets/[^"]+\.js)"', client.get("/").text)[1]
        assert "javascript" in client.get(script).headers["Content-Type"]
    finally:
        demo.kill()
