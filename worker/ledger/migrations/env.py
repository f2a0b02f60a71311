"""Migrates inside the caller's write transaction, so that two processes cannot both do it."""

from alembic import context

from litsift.worker.ledger.tables import metadata

context.configure(context.config.attributes["connection"], target_metadata=metadata, render_as_batch=True)
context.run_migrations()
