"""Decides, from a listing, which of the feed's files the ledger wants and which are missing."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from typing import TYPE_CHECKING

from sqlalchemy import Connection, delete, select, update

from litsift.pipeline.errors import LitsiftError
from litsift.worker.ledger.database import get_note, now, set_note, upsert
from litsift.worker.ledger.files import Mode
from litsift.worker.ledger.positions import Serial
from litsift.worker.ledger.tables import feed_files

if TYPE_CHECKING:
    from litsift.worker.feed.sources import Listed

_START = "feed start"
POLLED = "feed polled"
PROBLEM = "feed problem"
_ALWAYS_CHECKED = 5


@dataclass(frozen=True)
class FeedFile:
    """A row of `feed_files`."""

    year: int
    number: int
    mode: Mode
    state: str = "wanted"
    """Or `fetched`; or `missing` from the listing, until it appears or the gap is `accepted`."""
    audience: Sequence[str] | None = None
    stamp: str | None = None
    md5: str | None = None
    file_id: int | None = None
    error: str | None = None

    @property
    def serial(self) -> Serial:
        """Year and number."""
        return Serial(self.year, self.number)


def follows_feed(connection: Connection) -> bool:
    """Whether a feed has ever been polled for this ledger."""
    return get_note(connection, _START) is not None


def load(connection: Connection, *states: str) -> list[FeedFile]:
    """The feed's files in some states, or all: daily files first, then old before new."""
    query = select(feed_files).order_by(
        feed_files.c.mode != "publish", feed_files.c.year, feed_files.c.number
    )
    rows = connection.execute(query.where(feed_files.c.state.in_(states)) if states else query)
    return [FeedFile(**row) for row in rows.mappings()]


def save(connection: Connection, rows: Iterable[FeedFile]) -> None:
    """Store rows."""
    upsert(connection, feed_files, list(map(asdict, rows)))


def observe(connection: Connection, listing: Mapping[Serial, "Listed"], *, latest: int = 0) -> None:
    """Take in a listing. A ledger that has never seen one starts from now, less the `latest` files."""
    updates = sorted(serial for serial, listed in listing.items() if listed.folder != "baseline/")
    start = Serial(*(get_note(connection, _START) or max(updates or listing, default=(0, 0))))
    if latest and updates:
        first = updates[-latest:][0]
        start = min(start, Serial(first.year, first.number - 1))
    new_years = (serial for serial in updates if serial.number == 1 and serial.year > start.year > 0)
    if opener := next((serial for serial in new_years if not listing[serial].folder), None):
        raise LitsiftError(
            f"{opener.name} opens a new year's baseline, and in one folder a baseline cannot be told from "
            "updates. Put the feed's files in baseline/ and updatefiles/, as NLM does."
        )
    set_note(connection, _START, start)
    set_note(connection, POLLED, now(connection))

    rows = {(row.serial, row.mode): row for row in load(connection)}
    changed = [_reviewed(row, listing, updates[-_ALWAYS_CHECKED:]) for row in rows.values()]
    for serial in _expected(listing, after=start):
        mode: Mode = "reconcile" if serial in listing and listing[serial].folder == "baseline/" else "publish"
        if (serial, mode) not in rows and (serial in listing or (serial, "reconcile") not in rows):
            changed.append(FeedFile(*serial, mode, "wanted" if serial in listing else "missing"))
    save(connection, (row for row in changed if rows.get((row.serial, row.mode)) != row))
    # A gap was taken for an update file, and turns out to be part of a baseline.
    for serial, mode in rows:
        if mode == "publish" and serial in listing and listing[serial].folder == "baseline/":
            this = (feed_files.c.year == serial.year, feed_files.c.number == serial.number)
            connection.execute(delete(feed_files).where(*this, feed_files.c.mode == mode))


def want_backfill(connection: Connection, listing: Mapping[Serial, "Listed"], audience: Sequence[str]) -> int:
    """Want the newest baseline and the updates up to where following began. Returns how many files."""
    observe(connection, listing)
    year = max(
        (s.year for s in listing if listing[s].folder == "baseline/"), default=max(listing, default=[0])[0]
    )
    rows = load(connection)
    taken = {row.serial for row in rows if row.mode != "reconcile"}
    serials = [s for s in _expected(listing, after=Serial(year, 0)) if s.year == year and s not in taken]
    save(
        connection,
        (FeedFile(*s, "backfill", "wanted" if s in listing else "missing", audience) for s in serials),
    )
    return len(serials)


def accept_gaps(connection: Connection) -> None:
    """Stop reporting the missing files. One that appears after all is still taken."""
    connection.execute(update(feed_files).where(feed_files.c.state == "missing").values(state="accepted"))


def _reviewed(row: FeedFile, listing: Mapping[Serial, "Listed"], newest: Sequence[Serial]) -> FeedFile:
    listed = listing.get(row.serial)
    if listed is None:
        return replace(row, state="fetched" if row.md5 else "missing") if row.state == "wanted" else row
    # Wanting a fetched file again costs only its .md5, unless that shows it was republished.
    doubted = listed.stamp != row.stamp or not listed.stamp or row.serial in newest
    return replace(row, state="wanted") if row.state != "fetched" or doubted else row


def _expected(listing: Mapping[Serial, "Listed"], *, after: Serial) -> list[Serial]:
    """Every file after some point that is listed, or that those listed imply."""
    expected = []
    for year in sorted({serial.year for serial in listing if serial.year >= after.year}):
        of_year = sorted(serial for serial in listing if serial.year == year)
        first = 1 if listing[of_year[0]].folder == "baseline/" else of_year[0].number
        first = after.number + 1 if year == after.year and after.number else first
        expected += [Serial(year, number) for number in range(first, of_year[-1].number + 1)]
    return expected
