"""What a test needs from its machine. A missing part skips the test, and fails it in CI."""

import os
import shutil
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parent.parent
REAL_DATA = Path(os.environ.get("CONELOOP_REAL_DATA", ROOT.parent / "shared" / "data"))


def missing(reason):
    if os.environ.get("CI") == "true":
        pytest.fail(reason, pytrace=False)
    pytest.skip(reason)


def real_data(*parts):
    path = REAL_DATA.joinpath(*parts)
    if not path.exists():
        missing(f"{path} is missing: set CONELOOP_REAL_DATA to the folder of real images")
    return path


def program(*names):
    for name in names:
        if found := shutil.which(name):
            return found
    return missing(f"{names[0]} is not on PATH")


def imagej():
    """The command that runs a Java source file with ImageJ's classes, and no display."""
    jar = Path(os.environ.get("CONELOOP_IMAGEJ_JAR", "/usr/share/java/ij.jar"))
    if not jar.exists():
        missing(f"{jar} is missing: install libij-java, or set CONELOOP_IMAGEJ_JAR")
    program("javac")
    return [program("java"), "-Djava.awt.headless=true", "--class-path", jar]
