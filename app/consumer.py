"""A client for the event streams. It imports neither torch nor the ledger."""

import logging
import socket
import sqlite3
import time
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import Any

import redis

from litsift.schemas.events import Event, stream_name

log = logging.getLogger(__name__)
_BLOCK_MILLISECONDS = 1000


def consume(
    topic: str,
    *,
    group: str,
    url: str = "redis://127.0.0.1:6379/0",
    name: str | None = None,
    memory: Path | str = ":memory:",
    claim_after: float = 300,
    wait: bool = True,
) -> Iterator[Event]:
    """Yield a topic's events, from the start of the stream for a new group.

    An event is acknowledged when the loop asks for the next. If the loop's body raises, or the
    process dies, the event comes again: to a consumer of the same `name` at once, or to any in the
    group after `claim_after` seconds.

    Repeats are skipped, and so is any event older than one already handled for its PMID. Give
    `memory` a file for that to hold across restarts.

    With `wait`, this never ends and sits out Redis's outages. Without, it ends once caught up.
    """
    stream, name = stream_name(topic), name or socket.gethostname()
    client: Any = redis.Redis.from_url(url, decode_responses=True, socket_timeout=30)
    with closing(client), closing(sqlite3.connect(memory, isolation_level=None, timeout=60)) as seen:
        seen.execute("CREATE TABLE IF NOT EXISTS seen (paper TEXT PRIMARY KEY, revision INTEGER NOT NULL)")
        while True:
            try:
                for entry_id, fields in _entries(client, stream, group, name, claim_after, wait=wait):
                    if fields:  # Empty if someone deleted the entry while it was pending.
                        event = Event.model_validate_json(fields["event"])
                        key = (f"{group}:{topic}:{event.pmid}", event.revision)
                        if not seen.execute(
                            "SELECT 1 FROM seen WHERE paper = ? AND revision >= ?", key
                        ).fetchall():
                            yield event
                            seen.execute("INSERT OR REPLACE INTO seen VALUES (?, ?)", key)
                    client.xack(stream, group, entry_id)
                return
            except (redis.ConnectionError, redis.TimeoutError) as error:
                if not wait:
                    raise
                log.warning("Redis cannot be reached (%s); trying again.", error)
                time.sleep(1)
            except redis.ResponseError as error:  # Redis forgot the group, or the whole stream.
                if not any(sign in str(error) for sign in ("NOGROUP", "UNBLOCKED")):
                    raise


def _entries(
    client: Any, stream: str, group: str, name: str, claim_after: float, *, wait: bool
) -> Iterator[tuple[str, dict[str, str]]]:
    """Our own unacknowledged entries first, then those of dead consumers, then new ones."""
    try:
        client.xgroup_create(stream, group, id="0", mkstream=True)
    except redis.ResponseError as error:
        if "BUSYGROUP" not in str(error):
            raise

    def read(start: str, block: int | None = None) -> list[tuple[str, dict[str, str]]]:
        # One at a time: an entry held behind a slow one would look abandoned.
        reply = client.xreadgroup(group, name, {stream: start}, count=1, block=block)
        return reply[0][1] if reply else []

    while entries := read("0"):
        yield from entries
    while True:
        abandoned = client.xautoclaim(stream, group, name, int(claim_after * 1000), count=1)[1]
        entries = [entry for entry in abandoned if entry[0]] or read(
            ">", _BLOCK_MILLISECONDS if wait else None
        )
        if not entries and not wait:
            return
        yield from entries
