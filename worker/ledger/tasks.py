"""Work, leased to one process at a time. Every write on behalf of a lease is fenced on its attempt."""

import secrets
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal, get_args

from sqlalchemy import Connection, delete, func, insert, select, update

from litsift.worker.ledger import files as file_rows
from litsift.worker.ledger.arrivals import Arrival, pack, unpack
from litsift.worker.ledger.database import now
from litsift.worker.ledger.files import File
from litsift.worker.ledger.tables import batches, files, tasks

Stage = Literal["ingest", "score"]
STAGES: tuple[Stage, ...] = get_args(Stage)
_BULK = files.c.mode != "publish"


class LeaseLostError(Exception):
    """The lease ran out and another process has the task. Nothing of this attempt counts."""


@dataclass(frozen=True)
class Lease:
    """The right to finish one task."""

    task_id: int
    attempt: str
    deaths: int
    """How many holders in a row let the lease run out."""
    file: File


def claimable(connection: Connection, stage: Stage, files_in_flight: int) -> list[int]:
    """The tasks that could start now, in their order: daily files before baselines, old before new."""
    query = (
        select(tasks.c.id, _BULK, files.c.state)
        .join(files)
        .where(tasks.c.stage == stage, tasks.c.due_at <= now(connection))
        .order_by(_BULK, files.c.rank, tasks.c.id)
    )
    # Baselines have their own allowance, so they can never take the daily files' places.
    room = dict.fromkeys((False, True), files_in_flight)
    for bulk in connection.scalars(select(_BULK).where(files.c.state.in_(("reading", "scoring")))):
        room[bulk] -= 1
    found = []
    for task_id, bulk, state in connection.execute(query).all():
        if state != "queued" or room[bulk] > 0:
            room[bulk] -= state == "queued"
            found.append(task_id)
    return found


def claim(
    connection: Connection, stage: Stage, owner: str, *, seconds: float, files_in_flight: int
) -> Lease | None:
    """Lease the most urgent task of a stage."""
    if not (found := claimable(connection, stage, files_in_flight)):
        return None
    task = connection.execute(select(tasks).where(tasks.c.id == found[0])).one()
    attempt, deaths = secrets.token_hex(8), task.deaths + (task.owner is not None)
    values = {"owner": owner, "attempt": attempt, "deaths": deaths, "due_at": now(connection) + seconds}
    connection.execute(update(tasks).where(tasks.c.id == task.id).values(values))
    if stage == "ingest":
        discard_held(connection, task.file_id)
        file_rows.change(connection, task.file_id, state="reading")
    return Lease(task.id, attempt, deaths, file_rows.get(connection, task.file_id))


def renew(connection: Connection, lease: Lease, seconds: float) -> None:
    """Extend a lease."""
    _fenced(connection, lease, update(tasks).values(due_at=now(connection) + seconds))


def release(connection: Connection, lease: Lease, *, delay: float, error: str | None) -> None:
    """Hand a task back through no fault of its own."""
    _fenced(connection, lease, update(tasks).values(owner=None, attempt=None, due_at=now(connection) + delay))
    file_rows.change(connection, lease.file.id, error=error)
    if lease.file.state == "reading":  # It gives up its place among the files in flight.
        file_rows.change(connection, lease.file.id, state="queued")


def finish(connection: Connection, lease: Lease) -> None:
    """Delete a task, in the transaction that commits its results."""
    _fenced(connection, lease, delete(tasks))


def revoke(connection: Connection, owner_prefix: str, *, died: bool) -> None:
    """End the leases of processes known to be gone, without waiting for them to run out."""
    values = {"due_at": now(connection), "attempt": None} | ({} if died else {"owner": None})
    connection.execute(
        update(tasks).where(tasks.c.owner.startswith(owner_prefix, autoescape=True)).values(values)
    )


def add_batch(
    connection: Connection, file_id: int, arrivals: Sequence[Arrival], *, held: bool = False
) -> None:
    """Add a batch to score. A held one waits until its file has been read to the end."""
    time = now(connection)
    task = insert(tasks).values(stage="score", file_id=file_id, due_at=None if held else time, added_at=time)
    task_id = connection.execute(task.returning(tasks.c.id)).scalar_one()
    connection.execute(insert(batches).values(task_id=task_id, arrivals=pack(arrivals)))


def batch(connection: Connection, lease: Lease) -> list[Arrival]:
    """The arrivals of a leased batch."""
    stored = connection.scalar(select(batches.c.arrivals).join(tasks).where(*_fence(lease)))
    if stored is None:
        raise LeaseLostError
    return unpack(stored)


def open_held(connection: Connection, file_id: int) -> None:
    """Let a file's batches be claimed."""
    connection.execute(update(tasks).where(tasks.c.file_id == file_id).values(due_at=now(connection)))


def discard_held(connection: Connection, file_id: int) -> None:
    """Drop the batches of a reading that did not reach the end."""
    connection.execute(delete(tasks).where(tasks.c.file_id == file_id, tasks.c.due_at.is_(None)))


def pending(connection: Connection, *, bulk: bool = True) -> int:
    """The number of unfinished tasks, with or without those of baselines and backfills."""
    query = select(func.count()).select_from(tasks.join(files))
    return connection.execute(query if bulk else query.where(~_BULK)).scalar_one()


def _fence(lease: Lease) -> list[Any]:
    return [tasks.c.id == lease.task_id, tasks.c.attempt == lease.attempt]


def _fenced(connection: Connection, lease: Lease, statement: Any) -> None:
    if not connection.execute(statement.where(*_fence(lease))).rowcount:
        raise LeaseLostError
