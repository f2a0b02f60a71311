"""Named leases, which make a second `serve` harmless and show which workers are alive."""

import os
import secrets
import socket
import time

from sqlalchemy import Connection, delete, select

from litsift.worker.ledger.database import Ledger, now, upsert
from litsift.worker.ledger.tables import leases


def new_owner() -> str:
    """A name for this process that no other has had."""
    return f"{socket.gethostname()}:{os.getpid()}:{secrets.token_hex(3)}"


def acquire(connection: Connection, name: str, owner: str, seconds: float) -> bool:
    """Take or extend a lease, unless another owner's still runs."""
    present = now(connection)
    connection.execute(delete(leases).where(leases.c.until < present))
    if connection.scalar(select(leases.c.owner).where(leases.c.name == name)) not in (None, owner):
        return False
    upsert(connection, leases, [{"name": name, "owner": owner, "until": present + seconds}])
    return True


def release_all(connection: Connection, owner: str) -> None:
    """Give up an owner's leases."""
    connection.execute(delete(leases).where(leases.c.owner == owner))


def running(connection: Connection, prefix: str) -> list[str]:
    """The rest of the name of each live lease with this prefix."""
    live = select(leases.c.name).where(leases.c.name.startswith(prefix), leases.c.until >= now(connection))
    return [name.removeprefix(prefix) for name in connection.scalars(live)]


class Turn:
    """A named lease, taken when it is free and renewed only as often as it needs."""

    def __init__(self, ledger: Ledger, name: str, owner: str, seconds: float) -> None:
        self._ledger, self._name, self._owner, self._seconds = ledger, name, owner, seconds
        self._ours, self._next_check = False, -float("inf")

    def is_ours(self) -> bool:
        """Whether this process may go on."""
        if time.monotonic() >= self._next_check:
            with self._ledger.write() as connection:
                self._ours = acquire(connection, self._name, self._owner, self._seconds)
            self._next_check = time.monotonic() + self._seconds / (3 if self._ours else 10)
        return self._ours
