"""The Celery driver. A message only says "look for work": the ledger decides which, and keeps it."""

import threading
from collections.abc import Sequence
from contextlib import closing, suppress
from functools import cache
from typing import Any

import structlog
from billiard.process import current_process
from celery import Celery, signals
from sqlalchemy.exc import DBAPIError

from litsift.worker import hardware
from litsift.worker.context import Context
from litsift.worker.ledger import leases, tasks
from litsift.worker.ledger.tasks import STAGES, Stage
from litsift.worker.logs import configure_logs
from litsift.worker.loops import attempt, repeat
from litsift.worker.settings import Settings
from litsift.worker.sinks.redis_streams import connect
from litsift.worker.stages import work

log = structlog.get_logger()
_TASK = "litsift.work"


def queue_name(stage: Stage) -> str:
    """The stage's list in Redis."""
    return f"litsift.{stage}"


def make_app(settings: Settings) -> Celery:
    """Celery with settings under which a lost or doubled message does no harm."""
    app = Celery("litsift", set_as_current=False)
    app.conf.update(
        # These two outrank CELERY_BROKER_URL, which may belong to the user's own application.
        broker_read_url=settings.redis_url,
        broker_write_url=settings.redis_url,
        broker_connection_max_retries=None,
        broker_connection_retry_on_startup=True,
        broker_transport_options={
            "socket_timeout": 10,
            "socket_connect_timeout": 5,
            "visibility_timeout": 43_200,
        },
        task_acks_late=True,
        task_reject_on_worker_lost=True,
        task_ignore_result=True,
        task_publish_retry=False,
        worker_prefetch_multiplier=1,
        worker_proc_alive_timeout=120,
        worker_enable_remote_control=False,
        worker_cancel_long_running_tasks_on_connection_loss=False,
    )
    return app


class Dispatcher:
    """Keeps a message waiting for each task that could start, and no more however long workers are away."""

    def __init__(self, context: Context) -> None:
        self._context = context
        self._app = make_app(context.settings)
        self._redis = connect(context.settings.redis_url)

    def __call__(self) -> None:
        """Send the messages that are missing."""
        with self._context.ledger.read() as connection:
            ready = [
                len(tasks.claimable(connection, s, self._context.settings.files_in_flight)) for s in STAGES
            ]
        for stage, count in zip(STAGES, ready, strict=True):
            waiting: Any = self._redis.llen(queue_name(stage))
            for _ in range(count - waiting):
                self._app.send_task(_TASK, [stage], queue=queue_name(stage))

    def close(self) -> None:
        """Disconnect."""
        self._app.close()
        self._redis.close()


def run_worker(settings: Settings, stages: Sequence[Stage], processes: int | None) -> int:
    """Be a Celery worker until told to stop, and return the exit code."""
    configure_logs(service=True)
    # Opens nothing yet, so the children inherit no connection; nor does this process import torch.
    parent, app, stop = Context(settings), make_app(settings), threading.Event()
    if not processes:
        processes = (hardware.gpus(settings) if "score" in stages else 0) or hardware.cpu_processes(settings)

    @cache
    def child() -> tuple[Context, Dispatcher]:
        context = Context(settings, slot=current_process().index)
        return context, Dispatcher(context)

    def task(stage: Stage) -> None:
        context, dispatch = child()
        # After a failure `serve` sends the next message, so that a broken worker does not spin.
        if attempt(stage, lambda: work(context, stage)):
            attempt("dispatch", dispatch)

    def start_child(**_: object) -> None:
        context = child()[0]
        repeat("heartbeat", lambda: _heartbeat(context, stages), settings.lease_seconds / 3, stop, settings)

    def stop_child(**_: object) -> None:
        stop.set()
        with suppress(DBAPIError), child()[0].ledger.write() as connection:
            leases.release_all(connection, child()[0].owner)

    app.task(name=_TASK)(task)
    signals.setup_logging.connect(lambda **_: None, weak=False)  # Leaves our logging as it is.
    signals.worker_process_init.connect(start_child, weak=False)
    signals.worker_process_shutdown.connect(stop_child, weak=False)
    log.info("worker starting", queues=list(stages), processes=processes, model=parent.bundle.model)
    with closing(app):
        worker = app.Worker(
            hostname=f"litsift@{parent.owner}",
            queues=[queue_name(stage) for stage in stages],
            concurrency=processes,
            quiet=True,
            redirect_stdouts=False,
            without_mingle=True,
            without_gossip=True,
            without_heartbeat=True,
        )
        worker.start()
    return int(worker.exitcode or 0)


def _heartbeat(context: Context, stages: Sequence[Stage]) -> None:
    with context.ledger.write() as connection:
        for stage in stages:
            name = f"worker {stage} {context.bundle.model} {context.owner}"
            leases.acquire(connection, name, context.owner, context.settings.lease_seconds)
