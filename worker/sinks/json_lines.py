"""Appends events to a file, which may be moved away at any time."""

import json
import mmap
import os
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from litsift.worker.ledger.cursors import Cursor
from litsift.worker.ledger.outbox import Entry
from litsift.worker.sinks.base import Lookup, Sink


class JsonLines(Sink):
    """Each event once, on a whole line, however the writer is killed."""

    batch = 200

    def __init__(self, path: Path) -> None:
        self._path, self.target = path, str(path)

    def send(self, entries: Sequence[Entry]) -> None:
        self._path.parent.mkdir(parents=True, exist_ok=True)
        with self._path.open("ab") as file:
            file.write("".join(f"{entry.event}\n" for entry in entries).encode())
            file.flush()
            os.fsync(file.fileno())

    def locate(self, cursor: Cursor, lookup: Lookup) -> None:
        """Drop a line that was cut short, and skip what was written before the cursor was stored."""
        # Nothing to skip if the file is missing, empty, or does not end with an event.
        with suppress(FileNotFoundError, ValueError, LookupError, TypeError), self._path.open("r+b") as file:
            with mmap.mmap(file.fileno(), 0) as content:
                end, size = content.rfind(b"\n") + 1, len(content)
                line = content[content.rfind(b"\n", 0, max(end - 1, 0)) + 1 : end]
            if end < size:
                file.truncate(end)
            ours = lookup(json.loads(line)["seq"])
            if ours and f"{ours.event}\n".encode() == line:
                cursor.seq = max(cursor.seq, ours.seq)
