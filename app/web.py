"""What `serve` answers over HTTP."""

import threading
from collections.abc import Sequence

from fastapi import FastAPI, Response
from fastapi.responses import JSONResponse
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, CollectorRegistry, generate_latest
from sqlalchemy.exc import DBAPIError

from litsift.worker.context import Context
from litsift.worker.ledger import outbox
from litsift.worker.metrics import LedgerCollector


def make_app(context: Context, jobs: Sequence[threading.Thread]) -> FastAPI:
    """`/metrics` and `/healthz`."""
    app = FastAPI(openapi_url=None)
    registry = CollectorRegistry(auto_describe=False)
    registry.register(LedgerCollector(context))

    @app.get("/metrics")
    def metrics() -> Response:
        return Response(generate_latest(registry), media_type=CONTENT_TYPE_PLAIN_0_0_4)

    @app.get("/healthz")
    def healthz() -> Response:
        """A dead sink or feed is an alert, not a reason to restart this process."""
        problems = [f"the job {job.name} has ended" for job in jobs if not job.is_alive()]
        try:
            with context.ledger.read() as connection:
                outbox.heads(connection)
        except DBAPIError:
            problems.append("the ledger cannot be reached")
        return JSONResponse({"ok": not problems, "problems": problems}, 503 if problems else 200)

    return app
