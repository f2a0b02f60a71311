"""The whole job on a whole NLM file, beside pubmed_parser only reading it; then through Celery.

python benchmarks/whole_job.py
"""

import json
import sys
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path

import redis
from harness import environment, litsift, measure, started, status, whole_file

PEER = "import sys, pubmed_parser; sum(1 for _ in pubmed_parser.parse_medline_xml(sys.argv[1]))"


def main(folder: Path) -> None:
    file = whole_file()
    # The peer is not charged for its imports; litsift is.
    peer = measure([sys.executable, "-c", PEER, str(file)]).seconds
    peer -= measure([sys.executable, "-c", "import pubmed_parser"]).seconds
    embedded = environment(folder / "embedded")
    parse, run = litsift(embedded, "parse", file), litsift(embedded, "run", file)
    print(f"pubmed_parser reads it in {peer:.1f} s")
    print(f"parse: {parse.seconds:.1f} s, {parse.seconds / peer:.2f} of that, {parse.megabytes:.0f} MB")
    print(f"run: {run.seconds:.1f} s, {run.seconds / peer:.2f} of that, {run.megabytes:.0f} MB")
    print(f"run again: {len(litsift(embedded, 'run', '--json', file).output.splitlines())} events")
    tagged = litsift(embedded, "tag", file)
    abstracts = sum(bool(json.loads(line).get("abstract")) for line in parse.output.splitlines())
    print(f"tag: {tagged.seconds / peer:.2f} of that, {abstracts / tagged.seconds:.0f} abstracts a second")

    service = environment(folder / "service")
    with ExitStack() as stack:
        for command in ("redis", "worker --concurrency 1", "worker --concurrency 1", "serve"):
            stack.enter_context(started(service, *command.split()))
        while len(status(service)["workers"]) < 4:
            time.sleep(0.5)
        seconds = litsift(service, "submit", "--wait", file).seconds
        while any(sink["lag"] for sink in status(service)["sinks"]):
            time.sleep(0.2)
        client = redis.Redis.from_url(service["LITSIFT_REDIS_URL"])
        entries = [
            entry
            for topic in status(service)["topics"]
            for entry in client.xrange(f"litsift:events:{topic}") or ()
        ]
    streamed = [json.loads((fields or {})[b"event"]) for _, fields in entries]
    print(f"submit to two cold workers: {seconds:.1f} s, {seconds / run.seconds:.2f} of run")
    print(
        "the same list:",
        litsift(service, "list", "--json").output == litsift(embedded, "list", "--json").output,
    )
    published = list(map(json.loads, litsift(service, "events", "--json").output.splitlines()))
    print(f"the streams hold the ledger's {len(published)} events:", streamed == published)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        main(Path(temporary))
