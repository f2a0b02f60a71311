"""Events: the difference between a paper's state and what consumers were last told about it."""

import json
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from sqlalchemy import Connection, Row, insert, select

from litsift.schemas.events import Event
from litsift.worker.ledger import records
from litsift.worker.ledger.counters import Tally
from litsift.worker.ledger.database import now, upsert
from litsift.worker.ledger.records import Stored
from litsift.worker.ledger.tables import contents, events, papers, streams

_IDENTIFIERS = ("doi", "pmcid", "year", "entered")
_PUBLISHED = ("title", "abstract", *_IDENTIFIERS)
_REASONS = {"retracted": "retracted", "notice": "retracted"}


class Entry(NamedTuple):
    """An event as it is stored and sent."""

    seq: int
    time: float
    event: str
    audience: list[str] | None = None

    def same_as(self, other: "Entry | None") -> bool:
        """The same event from the same commit. A restored ledger may repeat an event, but not its time."""
        return other is not None and (self.time, self.event) == (other.time, other.event)


def heads(connection: Connection) -> dict[str, int]:
    """The last `seq` of each topic that has had an event."""
    return {row.topic: row.seq for row in connection.execute(select(streams))}


def entries(connection: Connection, topic: str, *, after: int, limit: int | None = None) -> Iterator[Entry]:
    """A topic's events in order."""
    query = select(*(events.c[name] for name in Entry._fields)).where(
        events.c.topic == topic, events.c.seq > after
    )
    for row in connection.execute(query.order_by(events.c.seq).limit(limit).execution_options(yield_per=500)):
        yield Entry(*row)


def entry(connection: Connection, topic: str, seq: int) -> Entry | None:
    """One event."""
    found = list(entries(connection, topic, after=seq - 1, limit=1))
    return found[0] if found and found[0].seq == seq else None


def paper_row(event: Event, audience: Sequence[str] | None) -> dict[str, Any]:
    """The row of `papers` for consumers whose last news is this event."""
    return {
        "pmid": int(event.pmid),
        "topic": event.topic,
        "relevant": event.type != "withdrawn",
        "score": event.score,
        "revision": event.revision,
        "audience": audience,
        "event": event.model_dump_json(),
    }


def settle(
    connection: Connection,
    changed: Mapping[int, Mapping[int, Stored]],
    tally: Tally,
    *,
    source: str,
    audience: Sequence[str] | None = None,
) -> None:
    """Publish whatever consumers must be told about these PMIDs, given all their versions."""
    latest = {pmid: records.current(versions) for pmid, versions in sorted(changed.items())}
    scored = {pmid: stored.version for pmid, stored in latest.items() if stored and stored.status == "scored"}
    content_rows = connection.execute(select(contents).where(contents.c.pmid.in_(scored)))
    content_of = {row.pmid: row for row in content_rows if row.version == scored[row.pmid]}
    told: dict[int, dict[str, Row[*tuple[Any, ...]]]] = {}
    for row in connection.execute(select(papers).where(papers.c.pmid.in_(latest))):
        told.setdefault(row.pmid, {})[row.topic] = row

    seqs, time, paper_rows, event_rows = heads(connection), now(connection), [], []
    for pmid, stored in latest.items():
        if stored and stored.status == "quarantined":  # Nothing is known of the new text yet.
            continue
        content, before = content_of.get(pmid), told.get(pmid, {})
        for topic in sorted({*before, *(content.result["relevant"] if content else ())}):
            last = before.get(topic)
            live = last if last and last.relevant else None
            if not (news := _news(topic, stored, content, json.loads(live.event) if live else None)):
                continue
            # Updates and withdrawals go to whoever was sent the paper.
            receivers = live.audience if live else audience
            revision, seqs[topic] = (last.revision if last else 0) + 1, seqs.get(topic, 0) + 1
            news |= {
                "id": f"{topic}:{pmid}:{revision}",
                "seq": seqs[topic],
                "topic": topic,
                "pmid": str(pmid),
            }
            news |= {"revision": revision, "source": source, "backfill": receivers is not None}
            paper_rows.append(paper := paper_row(Event.model_validate(news), receivers))
            event_rows.append({name: paper[name] for name in ("topic", "pmid", "audience", "event")})
            event_rows[-1] |= {"seq": seqs[topic], "time": time}
            tally["events", topic, news["type"]] += 1
            tally["papers", topic, ""] += paper["relevant"] - bool(live)
    if event_rows:
        upsert(connection, papers, paper_rows)
        connection.execute(insert(events), event_rows)
        upsert(connection, streams, [{"topic": topic, "seq": seq} for topic, seq in seqs.items()])


def _news(
    topic: str, stored: Stored | None, content: Row[*tuple[Any, ...]] | None, sent: dict[str, Any] | None
) -> dict[str, Any] | None:
    """The fields of the event that is due, if one is. `sent` is the last event, unless it withdrew."""
    if content and topic in content.result["relevant"]:
        news = {name: content.result[name] for name in ("model", "entities", "methods")}
        news |= {name: content.details[name] for name in _IDENTIFIERS}
        news |= {"title": content.title, "abstract": content.abstract, "reason": None}
        news |= {"score": content.result["scores"][topic], "evidence": content.result["evidence"][topic]}
        if sent and all(news[name] == sent[name] for name in _PUBLISHED):
            return None
        return news | {"type": "updated" if sent else "relevant"}
    if not sent:
        return None
    reason = _REASONS.get(stored.status, "below_threshold") if stored else "deleted"
    if content:
        sent |= {"score": content.result["scores"].get(topic, 0.0), "model": content.result["model"]}
    elif reason == "below_threshold":
        sent |= {"score": 0.0}
    return sent | {"type": "withdrawn", "reason": reason}
