"""Calls a task of the user's, by name, on the user's broker."""

import json
from collections.abc import Sequence

from celery import Celery

from litsift.worker.ledger.outbox import Entry
from litsift.worker.sinks.base import Sink


class CeleryTask(Sink):
    """The event is the task's one argument, and its id is the task's id."""

    def __init__(self, broker: str, task: str, queue: str) -> None:
        self._task, self._queue = task, queue
        self._app = Celery(set_as_current=False)
        self._app.conf.update(
            broker_write_url=broker,
            task_publish_retry=False,
            broker_transport_options={"confirm_publish": True, "socket_timeout": 10, "max_retries": 0},
        )

    def send(self, entries: Sequence[Entry]) -> None:
        for event in (json.loads(entry.event) for entry in entries):
            self._app.send_task(
                self._task, [event], queue=self._queue, task_id=event["id"], ignore_result=True
            )

    def close(self) -> None:
        self._app.close()
