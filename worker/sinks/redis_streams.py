"""Redis Streams. An entry's id is `<seq>-0`, so the stream itself is the cursor."""

from collections.abc import Iterator, Sequence
from typing import Any

from redis import Redis, ResponseError
from redis.backoff import NoBackoff
from redis.retry import Retry

from litsift.pipeline.errors import LitsiftError
from litsift.worker.ledger.cursors import Cursor
from litsift.worker.ledger.outbox import Entry
from litsift.worker.sinks.base import DivergedError, Lookup, Sink

# Appending to a stream that lost its tail since we looked would leave a gap that nobody could see.
_APPEND_IF_UNCHANGED = """
local last = '0-0'
if redis.call('EXISTS', KEYS[1]) == 1 then
  local info = redis.call('XINFO', 'STREAM', KEYS[1])
  for i = 1, #info, 2 do
    if info[i] == 'last-generated-id' then last = info[i + 1] end
  end
end
if last ~= ARGV[1] then return 0 end
for i = 2, #ARGV, 3 do
  redis.call('XADD', KEYS[1], ARGV[i], 'event', ARGV[i + 1], 'time', ARGV[i + 2])
end
return 1
"""


def connect(url: str) -> Redis:
    """A client that fails promptly: its callers have their own back-off."""
    return Redis.from_url(
        url, decode_responses=True, socket_timeout=10, socket_connect_timeout=5, retry=Retry(NoBackoff(), 1)
    )


class RedisStream(Sink):
    """One stream, which holds each event once."""

    batch = 200

    def __init__(self, url: str, key: str, *, keep: int) -> None:
        self.target = key
        self._redis: Any = connect(url)
        self._keep = keep
        self._last = 0

    def send(self, entries: Sequence[Entry]) -> str:
        fields = [part for entry in entries for part in (f"{entry.seq}-0", entry.event, repr(entry.time))]
        if not self._redis.eval(_APPEND_IF_UNCHANGED, 1, self.target, f"{self._last}-0", *fields):
            raise LitsiftError(
                f"{self.target} changed while events were on their way. They will be sent again."
            )
        self._last = entries[-1].seq
        return mark(self._last, entries[-1])

    def locate(self, cursor: Cursor, lookup: Lookup) -> None:
        self._last, newest = self.end()
        if cursor.mark == mark(self._last, newest):
            return
        ours = newest and lookup(newest.seq)
        if (self._last and not lookup(self._last)) or (newest and not newest.same_as(ours)):
            raise DivergedError(f"{self.target} ends with an event that this ledger did not make.")
        if self._last < cursor.seq:
            cursor.awaited = sorted({*cursor.awaited, *cursor.groups})
        cursor.seq, cursor.mark = max(self._last, cursor.floor), mark(self._last, newest)

    def end(self) -> tuple[int, Entry | None]:
        """The last `seq` that the stream was given, and the last entry that it still has."""
        try:
            info = self._redis.xinfo_stream(self.target)
        except ResponseError as error:
            if "no such key" not in str(error):
                raise
            return 0, None
        return _seq(info["last-generated-id"]), _entry(*info["last-entry"]) if info["length"] else None

    def newest_first(self) -> Iterator[Entry]:
        """Every entry, from the end."""
        below = "+"
        while page := self._redis.xrevrange(self.target, below, count=self.batch):
            yield from (_entry(*item) for item in page)
            below = f"({page[-1][0]}"

    def finished(self, cursor: Cursor) -> int:
        """The `seq` up to which every consumer group is done, short of the entries to keep."""
        groups = self._redis.xinfo_groups(self.target) if self._last else []
        cursor.groups = sorted(group["name"] for group in groups)
        cursor.awaited = [name for name in cursor.awaited if name not in cursor.groups]
        if cursor.awaited or not groups:
            return 0
        unacknowledged = (self._redis.xpending(self.target, name)["min"] for name in cursor.groups)
        return min(
            max(self._last - self._keep, 0),
            *(_seq(group["last-delivered-id"]) for group in groups),
            *(_seq(oldest) - 1 for oldest in unacknowledged if oldest),
        )

    def trim(self, seq: int) -> None:
        """Drop the entries up to `seq`."""
        self._redis.xtrim(self.target, minid=f"{seq + 1}-0", approximate=False)

    def close(self) -> None:
        self._redis.close()


def mark(last: int, newest: Entry | None) -> str:
    """Tells one ending of a stream from any other: no two commits share both a `seq` and a time."""
    return f"{last} {newest and newest.time}"


def _seq(entry_id: str) -> int:
    return int(entry_id.partition("-")[0])


def _entry(entry_id: str, fields: dict[str, str]) -> Entry:
    return Entry(_seq(entry_id), float(fields.get("time", 0)), fields.get("event", ""))
