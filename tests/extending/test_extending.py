"""A further kind of cell is one row, and a new format one file. trial.py then uses both."""

import os
import shutil
import subprocess
import sys

from tests.requirements import ROOT

ROW = '    MACROPHAGE = 3, Traits("immune cell", "#009e73", "ring", (12, 20), 16)\n'
FORMAT = """
import json

from ml.formats.interface import Format
from ml.formats.marks import Convention, FileMarks, written_points


def read(file):
    xy = written_points(file.name, file.json["xy"], kind=file.json["kinds"])
    return [FileMarks(file.name, "Dots", Convention.XY_FROM_0, xy)]


def write(image, grading, pixels):
    content = {"xy": image.points.xy.tolist(), "kinds": image.points.kind.tolist()}
    yield f"{image.stem}_spots.dots", json.dumps(content)


FORMAT = Format("Dots", "Made up", (".dots",), read, name_words=("spots",), write_beside=write)
"""


def test_one_row_adds_a_kind_and_one_file_a_format(tmp_path, chromium):
    shutil.copytree(ROOT / "ml", tmp_path / "ml")
    points = tmp_path / "ml" / "points.py"
    lines = points.read_text("utf-8").splitlines(keepends=True)
    last_row = max(at for at, line in enumerate(lines) if ", Traits(" in line)
    points.write_text("".join([*lines[: last_row + 1], ROW, *lines[last_row + 1 :]]), "utf-8")
    (tmp_path / "ml" / "formats" / "tools" / "dots.py").write_text(FORMAT)

    # The copy comes before the real package, in this process and in the server's.
    env = os.environ | {"PYTHONPATH": f"{tmp_path}{os.pathsep}{ROOT}", "PYTHONSAFEPATH": "1"}
    env = {name: value for name, value in env.items() if not name.startswith("PYTEST_")}
    trial = ["-o", "pythonpath=", "-p", "ml", "-q", "tests/extending/trial.py"]
    done = subprocess.run(
        [sys.executable, "-m", "pytest", *trial], cwd=ROOT, env=env, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stdout + done.stderr
    assert "skipped" not in done.stdout
