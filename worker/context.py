"""What a command or a worker process works with. Each part is opened when first needed."""

from collections.abc import Sequence
from functools import cached_property
from typing import Protocol

from litsift.pipeline.bundle import Bundle
from litsift.schemas.annotations import Assessment
from litsift.schemas.records import Record
from litsift.worker.config import load_config
from litsift.worker.ledger import cursors
from litsift.worker.ledger.database import Ledger
from litsift.worker.ledger.leases import new_owner
from litsift.worker.settings import Settings


class Screening(Protocol):
    """What the ingest stage needs of `Screen`."""

    def set_aside(self, records: Sequence[Record]) -> Sequence[object | None]: ...


class Assessing(Protocol):
    """What the score stage needs of `Triage`."""

    def assess(self, records: Sequence[Record]) -> list[Assessment]: ...


class Context:
    """The settings, and the ledger and models that they name."""

    def __init__(self, settings: Settings, *, owner: str | None = None, slot: int = 0) -> None:
        """`slot` is this process's number in its pool, which picks its GPU."""
        self.settings = settings
        self.owner = owner or new_owner()
        self.slot = slot
        self.bundle = Bundle.open(settings.bundle)
        self.config = load_config(settings, self.bundle)
        self.lanes = self.config.lanes(self.bundle)

    @cached_property
    def ledger(self) -> Ledger:
        """The ledger, with a cursor for each sink before any event can be made that it should get."""
        ledger = Ledger.open(self.settings)
        with ledger.read() as connection:
            new = set(self.lanes) - set(cursors.load_all(connection))
        if new:
            with ledger.write() as connection:
                cursors.register(connection, new)
        return ledger

    @cached_property
    def screen(self) -> Screening:
        """The screen."""
        from litsift.pipeline.screen import Screen

        return Screen.load(self.bundle)

    @cached_property
    def triage(self) -> Assessing:
        """The ensemble. Only a process that scores imports torch."""
        from litsift.pipeline.triage import Triage

        return Triage.load(self.bundle, device=self.settings.device, slot=self.slot)

    def close(self) -> None:
        """Close the ledger, if it was opened."""
        if "ledger" in vars(self):
            self.ledger.close()
