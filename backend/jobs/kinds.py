"""Every kind of background work. Handlers are named, not imported: some of them load torch."""

from dataclasses import dataclass
from enum import StrEnum


class Queue(StrEnum):
    # Training. One job at a time per worker, each in a process of its own.
    LONG = "long"
    # Imports, exports and the like, which must never wait for training.
    SHORT = "short"


@dataclass(frozen=True)
class JobKind:
    title: str
    # Called as handler(run, **arguments). What it returns, as JSON, is the job's result.
    handler: str
    queue: Queue = Queue.SHORT


JOB_KINDS: dict[str, JobKind] = {
    # One line each, such as "export": JobKind("Export", "backend.exchange.jobs.export"),
}

# Functions without arguments that the sweep calls once an hour.
HOUSEKEEPING: tuple[str, ...] = ("backend.jobs.broker.forget_consumed_messages",)
