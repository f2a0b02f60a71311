"""What the relay needs of a sink."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence

from litsift.pipeline.errors import LitsiftError
from litsift.worker.ledger.cursors import Cursor
from litsift.worker.ledger.outbox import Entry

Lookup = Callable[[int], Entry | None]
"""The ledger's event of some `seq`."""


class DivergedError(LitsiftError):
    """The sink's last event is not the ledger's event of that `seq`."""


class Sink(ABC):
    """One topic's way out."""

    batch = 1
    """How many events one `send` takes. If it fails, they are all sent again."""
    target: str | None = None
    """The stream or the file that it writes."""

    @abstractmethod
    def send(self, entries: Sequence[Entry]) -> str | None:
        """Deliver events, or raise. A sink that can be read back returns its new `Cursor.mark`."""

    def locate(self, cursor: Cursor, lookup: Lookup) -> None:  # noqa: B027  Most sinks cannot be read back.
        """Move the cursor to where the sink really is."""

    def close(self) -> None:  # noqa: B027  Nor do all hold a connection.
        """Disconnect."""
