"""Small handlers that stand in for real work in the tests of the job machinery."""

import errno

from backend.jobs.fan_out import fan_out
from backend.jobs.progress import Stage
from backend.jobs.services import cancel_job
from ml.errors import InputError


def square(run, number):
    if number < 0:
        raise InputError(f"{number} is negative.")
    return number**2


def squares(run, numbers):
    return fan_out(Stage(run, "Squaring"), kind="square", parts=[{"number": n} for n in numbers])


def cancelled_before_its_commit(run):
    cancel_job(job=run.job)
    with run.committing():
        run.project.name = "Changed"
        run.project.save()


def disk_full(run):
    raise OSError(errno.ENOSPC, "No space left on device")


def crash(run):
    raise KeyError("JC_0002")
