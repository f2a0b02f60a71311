"""The background jobs of `serve`: dispatching work, relaying events and following the feed."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from sqlalchemy.exc import DBAPIError

from litsift.worker import spool
from litsift.worker.celery_driver import Dispatcher
from litsift.worker.context import Context
from litsift.worker.feed.follower import Follower
from litsift.worker.feed.sources import Source
from litsift.worker.ledger import leases
from litsift.worker.ledger.leases import Turn
from litsift.worker.loops import attempt, repeat
from litsift.worker.relay import Lane

_TICK_SECONDS = 0.5
_SWEEP_SECONDS = 600
_STOP_SECONDS = 5


@contextmanager
def running(context: Context, source: Source | None) -> Iterator[list[threading.Thread]]:
    """Run each job in a thread of its own until the block ends."""
    while not attempt("open the ledger", lambda: context.ledger):  # The database may start after us.
        time.sleep(context.settings.retry_seconds)
    settings, ledger, stop = context.settings, context.ledger, threading.Event()
    jobs: list[tuple[str, Callable[[], bool | None], float]] = [
        ("dispatch", Dispatcher(context), _TICK_SECONDS),
        ("clean the spool", lambda: spool.sweep(context), _SWEEP_SECONDS),
        *(
            (f"sink {name} {topic}", Lane(context, name, topic).step, _TICK_SECONDS)
            for name, topic in context.lanes
        ),
    ]
    if source:
        follower, turn = (
            Follower(context, source),
            Turn(ledger, "feed", context.owner, settings.lease_seconds),
        )
        jobs.append(("feed", lambda: turn.is_ours() and follower.step(), min(settings.poll_seconds or 2, 2)))
    threads = [repeat(job, step, seconds, stop, settings) for job, step, seconds in jobs]
    try:
        yield threads
    finally:
        stop.set()
        deadline = time.monotonic() + _STOP_SECONDS
        for thread in threads:  # One that is mid-download is abandoned, which loses nothing.
            thread.join(max(deadline - time.monotonic(), 0))
        with suppress(DBAPIError), ledger.write() as connection:
            leases.release_all(connection, context.owner)
