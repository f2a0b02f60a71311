"""The ledger, the stages, their two drivers, the feed, the relay and the metrics."""
