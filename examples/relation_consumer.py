"""A downstream consumer: keeps a curation table of candidate gene pairs in step with litsift.

    python examples/relation_consumer.py curation.sqlite --topic ppim

Two genes are a candidate pair if a sentence that supports the paper's score names both. Put your
own relation extractor in `candidates`.
"""

import argparse
import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing, suppress
from itertools import combinations

from litsift.consumer import consume
from litsift.schemas.events import Event

TABLE = """
CREATE TABLE IF NOT EXISTS candidates (
    topic TEXT, pmid TEXT, score REAL, gene_a TEXT, gene_b TEXT, variants TEXT, evidence TEXT,
    PRIMARY KEY (topic, pmid, gene_a, gene_b)
)
"""


def candidates(event: Event) -> Iterator[tuple[str, str, str, str]]:
    """Gene, gene, the paper's variants and the sentence, the best evidence first."""
    variants = ", ".join(dict.fromkeys(entity.text for entity in event.entities if entity.type == "variant"))
    for sentence in event.evidence:
        inside = (entity for entity in event.entities if sentence.start <= entity.start < sentence.end)
        for first, second in combinations(sorted({e.text for e in inside if e.type == "gene"}), 2):
            yield first, second, variants, event.text[sentence.start : sentence.end]


def apply(database: sqlite3.Connection, event: Event) -> None:
    """Replace the paper's rows in one transaction, so that handling an event twice does no harm."""
    with database:
        database.execute("DELETE FROM candidates WHERE topic = ? AND pmid = ?", (event.topic, event.pmid))
        if event.type != "withdrawn":
            rows = [(event.topic, event.pmid, event.score, *pair) for pair in candidates(event)]
            database.executemany("INSERT OR IGNORE INTO candidates VALUES (?, ?, ?, ?, ?, ?, ?)", rows)


def main() -> None:
    parser = argparse.ArgumentParser(description="Keep a table of candidate gene pairs.")
    parser.add_argument("database")
    parser.add_argument("--topic", default="ppim")
    parser.add_argument("--once", action="store_true", help="stop when caught up")
    options = parser.parse_args()
    url = os.environ.get("LITSIFT_REDIS_URL", "redis://127.0.0.1:6379/0")
    with closing(sqlite3.connect(options.database)) as database, suppress(KeyboardInterrupt):
        database.execute(TABLE)
        for event in consume(
            options.topic, group="relations", url=url, memory=options.database, wait=not options.once
        ):
            apply(database, event)
            print(event.id, event.type, flush=True)


if __name__ == "__main__":
    main()
