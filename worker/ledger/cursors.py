"""How far each sink has got in each topic."""

from collections.abc import Iterable
from dataclasses import asdict, dataclass, field

from sqlalchemy import Connection, select

from litsift.worker.ledger import outbox
from litsift.worker.ledger.database import upsert
from litsift.worker.ledger.tables import cursors


@dataclass
class Cursor:
    """One sink's progress through one topic."""

    start: int
    """The topic's last event when the sink was added."""
    seq: int
    """Every event up to here was delivered, or is not meant for this sink."""
    floor: int
    """No event up to here is sent again: the sink began here, or its stream was trimmed to here."""
    furthest: int
    """The highest that `seq` has been. Sending again below it does not count against the cap."""
    mark: str | None = None
    """What the sink last held. While it still does, `seq` stands."""
    day: str = ""
    sent_today: int = 0
    held: bool = False
    """The daily cap is holding events back."""
    stopped: bool = False
    """The sink holds events that are not this ledger's."""
    error: str | None = None
    groups: list[str] = field(default_factory=list)
    """A stream's consumer groups, as last seen."""
    awaited: list[str] = field(default_factory=list)
    """Groups that Redis lost. Nothing is trimmed until they are back."""


def register(connection: Connection, lanes: Iterable[tuple[str, str]]) -> None:
    """Give each new (sink, topic) a cursor at the present."""
    known, heads = load_all(connection), outbox.heads(connection)
    for sink, topic in set(lanes) - set(known):
        head = heads.get(topic, 0)
        save(connection, sink, topic, Cursor(start=head, seq=head, floor=head, furthest=head))


def load_all(connection: Connection) -> dict[tuple[str, str], Cursor]:
    """Every cursor, by (sink, topic)."""
    return {(row.sink, row.topic): Cursor(**row.state) for row in connection.execute(select(cursors))}


def save(connection: Connection, sink: str, topic: str, cursor: Cursor) -> None:
    """Store a cursor."""
    upsert(connection, cursors, [{"sink": sink, "topic": topic, "state": asdict(cursor)}])
