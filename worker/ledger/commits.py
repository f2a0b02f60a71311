"""The transactions that end a task. State, events and counts commit together or not at all."""

from collections.abc import Mapping, Sequence

from sqlalchemy import Connection

from litsift.worker.ledger import files, outbox, tasks
from litsift.worker.ledger.arrivals import Arrival
from litsift.worker.ledger.counters import SCORE_BOUNDS, SECONDS_BOUNDS, Tally
from litsift.worker.ledger.database import now
from litsift.worker.ledger.records import Plan, Results
from litsift.worker.ledger.tasks import Lease


def commit_file(connection: Connection, lease: Lease, counts: Mapping[str, int], seconds: float) -> None:
    """The file was read to its end, so its batches may be scored."""
    tasks.finish(connection, lease)
    tasks.open_held(connection, lease.file.id)
    files.change(connection, lease.file.id, path=None)
    files.account(connection, lease.file.id, counts)
    tally = Tally()
    tally.observe("seconds", "ingest", seconds, SECONDS_BOUNDS)
    tally.commit(connection)


def fail_file(connection: Connection, lease: Lease, error: str) -> None:
    """The file cannot be read, so nothing of it counts."""
    tasks.finish(connection, lease)
    tasks.discard_held(connection, lease.file.id)
    files.change(connection, lease.file.id, state="failed", error=error, finished_at=now(connection))


def commit_batch(
    connection: Connection, lease: Lease, arrivals: Sequence[Arrival], results: Results, seconds: float
) -> list[Arrival]:
    """Apply a batch, or change nothing and return the candidates that need a result first.

    Which those are can change while the others are scored, so it is decided under the write lock.
    """
    file = lease.file
    plan = Plan.of(connection, arrivals, results, known_only=file.mode == "reconcile")
    if plan.unscored:
        return plan.unscored
    tasks.finish(connection, lease)
    plan.write(connection)
    tally = Tally()
    outbox.settle(connection, plan.changed, tally, source=file.name, audience=file.audience)
    files.account(connection, file.id, plan.outcomes)
    tally.observe("seconds", "score", seconds, SECONDS_BOUNDS)
    tally.update({("records", outcome, ""): count for outcome, count in plan.outcomes.items()})
    for result in plan.scored:
        for topic, score in result["scores"].items():
            tally.observe("score", topic, score, SCORE_BOUNDS)
            tally["flagged", topic, ""] += topic in result["relevant"]
    tally.commit(connection)
    return []


def split_batch(
    connection: Connection, lease: Lease, arrivals: Sequence[Arrival], apart: Sequence[Arrival]
) -> None:
    """Replace a batch by two, to find the record that kills its workers."""
    tasks.finish(connection, lease)
    moved = {arrival.position for arrival in apart}
    for part in (apart, [arrival for arrival in arrivals if arrival.position not in moved]):
        tasks.add_batch(connection, lease.file.id, part)
