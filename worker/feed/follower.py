"""Polls a feed and brings its files into the ledger. Every step is safe to repeat."""

import time
from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from typing import TypeVar

import structlog
from tenacity import RetryCallState, Retrying, retry_if_exception_type, stop_after_attempt

from litsift.pipeline.errors import LitsiftError
from litsift.worker import spool
from litsift.worker.context import Context
from litsift.worker.feed import plan
from litsift.worker.feed.baselines import withdraw_missing
from litsift.worker.feed.plan import FeedFile
from litsift.worker.feed.sources import FeedError, Listed, NotReadyError, Source
from litsift.worker.ledger import files, tables
from litsift.worker.ledger.database import set_note
from litsift.worker.ledger.positions import Serial
from litsift.worker.logs import describe

log = structlog.get_logger()
Value = TypeVar("Value")
_ATTEMPTS = 4
_LONGEST_WAIT = 300


class Follower:
    """One feed, followed for one ledger."""

    def __init__(self, context: Context, source: Source) -> None:
        self._context, self._source = context, source
        self.listing: dict[Serial, Listed] = {}
        self.failures: dict[Serial, LitsiftError] = {}
        """The files that could not be had. They are tried again after the next poll."""
        self._next_poll = -float("inf")

    def step(self) -> bool:
        """Poll if it is time, then do one thing. True if there may be more to do at once."""
        if time.monotonic() >= self._next_poll:
            self.poll()
            self._next_poll = time.monotonic() + (
                self._context.settings.poll_seconds or self._source.poll_seconds
            )
        return self.advance()

    def poll(self, *, latest: int = 0) -> None:
        """List the feed, and note which files are wanted."""
        try:
            self.listing = self._retrying(self._source.list)
            with self._context.ledger.write() as connection:
                plan.observe(connection, self.listing, latest=latest)
                set_note(connection, plan.PROBLEM, None)
        except LitsiftError as error:
            self.listing = {}
            with self._context.ledger.write() as connection:
                set_note(connection, plan.PROBLEM, describe(error))
            raise
        self.failures = {}
        self._want_lost_copies()

    def advance(self) -> bool:
        """Fetch the most urgent file that there is room for, or finish a baseline. False if neither."""
        with self._context.ledger.read() as connection:
            queued = files.find(connection, tables.files.c.state == "queued")
            wanted = plan.load(connection, "wanted")
        waiting = Counter(file.mode == "publish" for file in queued if not file.error)
        for row in wanted:
            room = waiting[row.mode == "publish"] < self._context.settings.files_in_flight
            if room and row.serial in self.listing and row.serial not in self.failures:
                self._fetch(row, self.listing[row.serial])
                return True
        return withdraw_missing(self._context, self.listing)

    def _fetch(self, row: FeedFile, listed: Listed) -> None:
        try:
            copy = self._retrying(lambda: self._download(row, listed))
        except (FeedError, NotReadyError) as error:
            self.failures[row.serial] = error
            if row.error != describe(error):
                log.info("file not fetched", file=listed.name, error=describe(error))
                with self._context.ledger.write() as connection:
                    plan.save(connection, [replace(row, error=describe(error))])
            return
        row = replace(row, state="fetched", stamp=listed.stamp, error=None)
        with self._context.ledger.write() as connection:
            if copy:
                file = files.register(
                    connection,
                    name=listed.name,
                    digest=copy.digest,
                    path=copy.name,
                    mode=row.mode,
                    audience=row.audience,
                )
                row = replace(row, md5=copy.md5, file_id=file.id)
            plan.save(connection, [row])
        if copy:
            log.info("file fetched", file=listed.name, mode=row.mode)
            if file.path != copy.name:
                spool.discard(self._context.settings, copy.name)

    def _download(self, row: FeedFile, listed: Listed) -> spool.Spooled | None:
        """A verified copy, or None if the ledger has this very file."""
        settings, expected = self._context.settings, self._source.md5(listed)
        if row.md5 and (expected == row.md5 if expected else listed.stamp == row.stamp):
            return None
        copy = spool.store(settings, self._source.chunks(listed))
        try:
            self._source.verify(listed, settings.spool_folder / copy.name, expected=expected, found=copy.md5)
        except BaseException:
            spool.discard(settings, copy.name)
            raise
        return copy

    def _want_lost_copies(self) -> None:
        """A ledger restored from a backup waits for downloads that were cleaned up long ago."""
        folder = self._context.settings.spool_folder
        with self._context.ledger.write() as connection:
            unread = files.find(connection, tables.files.c.state.in_(("queued", "reading")))
            lost = {file.id: file for file in unread if not (folder / (file.path or "")).is_file()}
            for row in plan.load(connection) if lost else ():
                if row.file_id in lost:
                    files.abandon(connection, lost[row.file_id])
                    plan.save(connection, [replace(row, state="wanted", md5=None)])

    def _retrying(self, request: Callable[[], Value]) -> Value:
        def wait(state: RetryCallState) -> float:
            asked = getattr(state.outcome and state.outcome.exception(), "wait", 0)
            backoff = self._context.settings.retry_seconds * 2.0 ** (state.attempt_number - 1)
            return min(max(asked, backoff), _LONGEST_WAIT)

        retry = retry_if_exception_type(FeedError)
        return Retrying(stop=stop_after_attempt(_ATTEMPTS), wait=wait, retry=retry, reraise=True)(request)
