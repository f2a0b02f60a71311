"""What the ledger can tell: its health, its relevant papers, and the fate of one PMID."""

import json
from collections import Counter
from collections.abc import Iterator
from typing import Any

from sqlalchemy import Connection, func, select

from litsift.worker.context import Context
from litsift.worker.feed import plan
from litsift.worker.ledger import cursors, files, leases, outbox, records, tables
from litsift.worker.ledger.counters import Tally
from litsift.worker.ledger.database import get_note, now
from litsift.worker.ledger.files import File
from litsift.worker.ledger.positions import rank_of
from litsift.worker.ledger.quarantine import IS_QUARANTINED
from litsift.worker.ledger.tables import contents, events, papers, tasks
from litsift.worker.ledger.tasks import STAGES

_RECENT_FILES = 10
# These depend on the order in which files finished, and the list does not.
_OF_THE_EVENT = {"schema", "id", "seq", "type", "reason", "revision", "source", "backfill"}


def status(context: Context, connection: Connection) -> dict[str, Any]:
    """Everything that `status` and `/metrics` show. No query scans a table that grows with the records."""
    time, tally, heads = now(connection), Tally.load(connection), outbox.heads(connection)
    queued = Counter(connection.scalars(select(tasks.c.stage)))
    states = Counter(connection.scalars(select(tables.files.c.state)))
    feed = _feed(connection, time)
    daily = tables.files.c.mode == "publish"
    oldest = connection.scalar(
        select(func.min(tasks.c.added_at)).select_from(tasks.join(tables.files)).where(daily)
    )
    newest = connection.scalar(select(func.max(tables.files.c.added_at)).where(daily))
    outcomes = {outcome: int(tally["records", outcome, ""]) for outcome in records.OUTCOMES}
    troubled = files.find(connection, tables.files.c.error.is_not(None), tables.files.c.state != "replaced")
    thresholds = context.config.thresholds(context.bundle)
    return {
        "model": context.bundle.model,
        "pending": queued.total() + (feed["wanted"] if feed else 0),
        "queues": {stage: queued[stage] for stage in STAGES},
        "oldest_pending_seconds": round(time - oldest, 1) if oldest else 0,
        "newest_file_seconds": round(time - newest, 1) if newest else None,
        "records": sum(outcomes.values()) - outcomes["deleted"] - int(tally["retried", "", ""]),
        "deletions": outcomes["deleted"],
        "outcomes": outcomes,
        "quarantined": connection.scalar(select(func.count()).select_from(contents).where(IS_QUARANTINED)),
        "topics": {
            topic: {
                "relevant": int(tally["papers", topic, ""]),
                "seq": heads.get(topic, 0),
                "threshold": threshold,
            }
            for topic, threshold in thresholds.items()
        },
        "files": {state: states[state] for state in files.STATES},
        "recent_files": [describe_file(file) for file in files.find(connection, newest=_RECENT_FILES)],
        "file_errors": [describe_file(file) for file in troubled],
        "sinks": [
            {"sink": sink, "topic": topic, "seq": cursor.seq, "lag": max(heads.get(topic, 0) - cursor.seq, 0)}
            | {
                "held": cursor.held,
                "stopped": cursor.stopped,
                "error": cursor.error,
                "awaited": cursor.awaited,
            }
            for (sink, topic), cursor in sorted(cursors.load_all(connection).items())
            if (sink, topic) in context.lanes
        ],
        "workers": [
            dict(zip(("stage", "model", "name"), name.split(" ", 2), strict=True))
            for name in sorted(leases.running(connection, "worker "))
        ],
        "feed": feed,
    }


def describe_file(file: File) -> dict[str, Any]:
    """A file's state and counts."""
    read = {name: file.counts.get(name, 0) for name in files.READ}
    return {
        "name": file.name,
        "state": file.state,
        "mode": file.mode,
        "error": file.error,
        **read,
        "outcomes": file.outcomes,
    }


def relevant(connection: Connection, topic: str, *, limit: int | None = None) -> Iterator[dict[str, Any]]:
    """The papers that are relevant now, best first."""
    query = select(papers.c.event).where(papers.c.topic == topic, papers.c.relevant.is_(True))
    query = query.order_by(papers.c.score.desc(), papers.c.pmid).limit(limit)
    for event in connection.scalars(query.execution_options(yield_per=500)):
        yield {name: value for name, value in json.loads(event).items() if name not in _OF_THE_EVENT}


def why(context: Context, connection: Connection, pmid: int) -> dict[str, Any]:
    """What became of a PMID, and which sinks have had each of its events."""
    report: dict[str, Any] = {
        "pmid": str(pmid),
        "status": "never_seen",
        "scores": {},
        "relevant": [],
        "events": [],
    }
    if versions := records.load(connection, [pmid]).get(pmid):
        live = records.current(versions)
        stored = live or max(versions.values(), key=lambda version: version.position)
        source = files.find(connection, tables.files.c.rank == rank_of(stored.position))[-1]
        report |= {
            "status": live.status if live else "deleted",
            "version": stored.version,
            "source": source.name,
        }
        kept = select(contents).where(contents.c.pmid == pmid, contents.c.version == stored.version)
        if live and (content := connection.execute(kept).first()):
            report |= {"title": content.title, "error": content.error}
            if content.result:
                report |= {name: content.result[name] for name in ("scores", "relevant", "model")}
                report["status"] = "relevant" if report["relevant"] else "below_threshold"
    lanes = {lane: cursor for lane, cursor in cursors.load_all(connection).items() if lane in context.lanes}
    for row in connection.execute(
        select(events).where(events.c.pmid == pmid).order_by(events.c.time, events.c.seq)
    ):
        event = json.loads(row.event)
        meant = {
            sink: cursor.seq >= row.seq
            for (sink, topic), cursor in sorted(lanes.items())
            if topic == row.topic
            and row.seq > cursor.start
            and (row.audience is None or sink in row.audience)
        }
        report["events"].append(
            {name: event[name] for name in ("id", "topic", "seq", "type", "reason", "source")}
            | {"time": row.time, "sent_to": [sink for sink in meant if meant[sink]]}
            | {"waiting_for": [sink for sink in meant if not meant[sink]]}
        )
    return report


def _feed(connection: Connection, time: float) -> dict[str, Any] | None:
    polled, problem = get_note(connection, plan.POLLED), get_note(connection, plan.PROBLEM)
    if polled is None and problem is None:
        return None
    wanted = plan.load(connection, "wanted")
    return {
        "polled_seconds": polled and round(time - polled, 1),
        "error": problem,
        "wanted": sum(row.md5 is None for row in wanted),
        "missing": [row.serial.name for row in plan.load(connection, "missing")],
        "file_errors": [row.error for row in wanted if row.error],
    }
