"""Rejoins a stream whose latest events this ledger never made, as after a restore from backup."""

from collections.abc import Iterable

from sqlalchemy import Connection, select

from litsift.schemas.events import Event
from litsift.worker.ledger import outbox, records
from litsift.worker.ledger.counters import Tally
from litsift.worker.ledger.database import upsert
from litsift.worker.ledger.outbox import Entry
from litsift.worker.ledger.tables import events, papers, streams


def rejoin(
    connection: Connection, topic: str, newest_first: Iterable[Entry], *, after: int, last: int
) -> int:
    """Take the stream's word for what consumers know, and publish the corrections.

    `after` is where the stream begins, and `last` where it ends. Returns the `seq` that the
    corrections follow. Neither a `seq` nor a revision that either side has used is used again.
    """
    told: dict[int, Event | None] = {}
    for entry in newest_first:
        if entry.same_as(outbox.entry(connection, topic, entry.seq)):
            after = entry.seq
            break
        event = Event.model_validate_json(entry.event)
        told.setdefault(int(event.pmid), event)
    of_topic = events.c.topic == topic
    for pmid in set(connection.scalars(select(events.c.pmid).where(of_topic, events.c.seq > after))) - set(
        told
    ):
        shared = select(events.c.event).where(of_topic, events.c.pmid == pmid, events.c.seq <= after)
        before = connection.scalar(shared.order_by(events.c.seq.desc()).limit(1))
        told[pmid] = Event.model_validate_json(before) if before else None

    head = max(last, outbox.heads(connection).get(topic, 0))
    upsert(connection, streams, [{"topic": topic, "seq": head}])
    tally = Tally()
    for pmid, known in sorted(told.items()):
        own = connection.execute(select(papers).where(papers.c.topic == topic, papers.c.pmid == pmid)).first()
        audience = own.audience if own else None
        row = outbox.paper_row(known, audience) if known else {"relevant": False}
        if own:
            row = own._asdict() | row | {"revision": max(own.revision, row.get("revision", 0))}
        upsert(connection, papers, [row])
        tally["papers", topic, ""] += row["relevant"] - bool(own and own.relevant)
        outbox.settle(connection, records.load(connection, [pmid]), tally, source="resume", audience=audience)
    tally.commit(connection)
    return head
