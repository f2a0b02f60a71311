"""The ledger: the work to do, the state of every PMID, and the outbox of events."""
