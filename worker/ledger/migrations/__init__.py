"""Alembic's environment. `Ledger` runs it when the schema is behind."""
