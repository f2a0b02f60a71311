"""Commands that read the ledger: `status`, `list`, `events` and `why`."""

import json
from datetime import UTC, datetime
from typing import Annotated, Any

import typer

from litsift.cli.options import Json, Topic, chosen_topics, opened
from litsift.cli.output import counted, print_json, print_table, printable, tallied

commands = typer.Typer()
Limit = Annotated[int | None, typer.Option(min=1, help="At most this many for each topic.")]
_FATES = {
    "never_seen": "was in no file that this ledger has read",
    "screened": "was set aside by the screen",
    "below_threshold": "scored below every threshold",
    "relevant": "is relevant",
    "deleted": "was deleted",
    "retracted": "was retracted",
    "notice": "is a retraction notice",
    "quarantined": "could not be scored",
}


@commands.command(rich_help_panel="Reading the ledger")
def status(as_json: Json = False) -> None:
    """Show the work done and pending, the sinks, the workers and the feed."""
    from litsift.worker import reports

    with opened() as context, context.ledger.read() as connection:
        report = reports.status(context, connection)
    if as_json:
        print_json([report])
        return
    workers = [worker["stage"] for worker in report["workers"]]
    facts = [
        ("pending", counted(report["pending"], "task")),
        ("files", tallied(report["files"])),
        ("read", f"{counted(report['records'], 'record')} and {counted(report['deletions'], 'deletion')}"),
        ("outcomes", tallied(report["outcomes"])),
        *(
            (topic, f"{each['relevant']:,} relevant, {counted(each['seq'], 'event')}")
            for topic, each in report["topics"].items()
        ),
        ("workers", tallied({stage: workers.count(stage) for stage in workers})),
    ]
    problems = [file["error"] for file in report["file_errors"]]
    if report["quarantined"]:
        problems.append(
            f"{counted(report['quarantined'], 'record')} in quarantine: `litsift quarantine list`."
        )
    if feed := report["feed"]:
        polled = (
            "never listed"
            if feed["polled_seconds"] is None
            else f"listed {feed['polled_seconds']:,.0f} s ago"
        )
        facts.append(("feed", f"{polled}, {counted(feed['wanted'], 'file')} to fetch"))
        problems += [
            feed["error"],
            *feed["file_errors"],
            *(f"The feed lacks {name}." for name in feed["missing"]),
        ]
    print_table(("model", report["model"]), facts + [("problem", problem) for problem in problems if problem])
    sinks = [(sink["sink"], sink["topic"], f"{sink['lag']:,}", _condition(sink)) for sink in report["sinks"]]
    print_table(("sink", "topic", "unsent", "condition"), sinks, title="Sinks")
    if recent := [
        (f["name"], f["state"], f"{f['records']:,}", tallied(f["outcomes"])) for f in report["recent_files"]
    ]:
        print_table(("file", "state", "records", "outcomes"), recent, title="Latest files")


@commands.command("list", rich_help_panel="Reading the ledger")
def list_papers(topic: Topic = None, limit: Limit = None, as_json: Json = False) -> None:
    """List the papers that are relevant now, best first."""
    from litsift.worker import reports

    with opened() as context, context.ledger.read() as connection:
        topics = chosen_topics(context, topic)
        papers = (paper for name in topics for paper in reports.relevant(connection, name, limit=limit))
        if as_json:
            print_json(papers)
        else:
            rows = (
                (paper["topic"], f"{paper['score']:.3f}", paper["pmid"], paper["title"]) for paper in papers
            )
            print_table(("topic", "score", "PMID", "title"), rows)


@commands.command(rich_help_panel="Reading the ledger")
def events(
    topic: Topic = None,
    after: Annotated[int, typer.Option(min=0, max=2**62, help="Only events with a higher seq.")] = 0,
    limit: Limit = None,
    as_json: Json = False,
) -> None:
    """List the events that were published, in order within each topic."""
    from litsift.worker.ledger import outbox

    with opened() as context, context.ledger.read() as connection:
        topics = chosen_topics(context, topic)
        entries = (
            each for name in topics for each in outbox.entries(connection, name, after=after, limit=limit)
        )
        if as_json:
            for entry in entries:
                print(entry.event)
        else:
            found = (json.loads(entry.event) for entry in entries)
            rows = ((e["seq"], e["id"], _kind(e), f"{e['score']:.3f}", e["title"]) for e in found)
            print_table(("seq", "id", "type", "score", "title"), rows)


@commands.command(rich_help_panel="Reading the ledger")
def why(pmid: Annotated[int, typer.Argument(min=1, max=10**15)], as_json: Json = False) -> None:
    """Say what became of a PMID, and when and where it was sent."""
    from litsift.worker import reports

    with opened() as context, context.ledger.read() as connection:
        report = reports.why(context, connection, pmid)
    if as_json:
        print_json([report])
        return
    source = f" ({report['source']})" if "source" in report else ""
    print(
        printable(
            f"{pmid} {_FATES[report['status']]}{source}. {report.get('error') or report.get('title', '')}"
        )
    )
    for topic, score in report["scores"].items():
        print(f"{topic}: {score:.3f}, {'relevant' if topic in report['relevant'] else 'below the threshold'}")
    if report["events"]:
        rows = [
            (
                f"{datetime.fromtimestamp(event['time'], UTC):%Y-%m-%d %H:%M} UTC",
                event["id"],
                _kind(event),
                *(", ".join(event[sinks]) or "-" for sinks in ("sent_to", "waiting_for")),
            )
            for event in report["events"]
        ]
        print_table(("time", "id", "type", "sent to", "waiting for"), rows, title="Events")


def _kind(event: dict[str, Any]) -> str:
    return f"{event['type']} ({event['reason']})" if event["reason"] else str(event["type"])


def _condition(sink: dict[str, Any]) -> str:
    if sink["awaited"]:
        return str(sink["error"] or f"not trimmed until these groups return: {', '.join(sink['awaited'])}")
    return str(sink["error"] or ("held by the daily cap" if sink["held"] else "ok"))
