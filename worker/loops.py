"""Background jobs that outlive any outage."""

import threading
from collections.abc import Callable

import structlog

from litsift.worker.failures import explain
from litsift.worker.logs import describe
from litsift.worker.settings import Settings

log = structlog.get_logger()
_MOST_DOUBLINGS = 4


def attempt(job: str, step: Callable[[], object]) -> bool:
    """Run one step, and log its failure instead of raising it."""
    try:
        step()
    except Exception as error:
        message = explain(error)
        log.error("job failed", job=job, error=message or describe(error), exc_info=not message)
    else:
        return True
    return False


def repeat(
    job: str, step: Callable[[], bool | None], seconds: float, stop: threading.Event, settings: Settings
) -> threading.Thread:
    """Run a step every few seconds in a thread: at once if it returns True, with back-off if it fails."""

    def loop() -> None:
        failures, more = 0, []
        while not stop.is_set():
            failures = 0 if attempt(job, lambda: more.append(step())) else failures + 1
            if failures:
                stop.wait(settings.retry_seconds * 2 ** min(failures - 1, _MOST_DOUBLINGS))
            elif not more.pop():
                stop.wait(seconds)

    thread = threading.Thread(target=loop, name=job, daemon=True)
    thread.start()
    return thread
