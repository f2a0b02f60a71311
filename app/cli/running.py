"""The whole job in one command, with no server: `run` and `sync`."""

from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from typing import TYPE_CHECKING, Annotated

import typer

from litsift.cli.files import EachFile
from litsift.cli.options import Feed, Json, Paths, Publish, interrupt_on_signals
from litsift.cli.output import complain, counted, say

if TYPE_CHECKING:
    from litsift.worker.context import Context

commands = typer.Typer()


@commands.command(rich_help_panel="The whole job, with no server")
def run(paths: Paths, as_json: Json = False, publish: Publish = False) -> None:
    """Triage files, and publish the relevant papers. With --json, print the new events."""
    from litsift.cli.summary import Summary
    from litsift.worker.intake import hand_in

    with _embedded() as context:
        summary, files = Summary(context), EachFile(paths)
        for file in files(lambda path: hand_in(context, path, copy=False, publish=publish)):
            summary.include(file)
        _drain(context, bulk=False)
        files.good &= summary.finish(as_json=as_json)
    files.exit()


@commands.command(rich_help_panel="The whole job, with no server")
def sync(
    feed: Feed,
    latest: Annotated[
        int, typer.Option(min=0, help="Also take the newest N update files that are there now.")
    ] = 0,
    as_json: Json = False,
) -> None:
    """Triage the files that a feed has added since the last sync. The first sync starts from now."""
    from litsift.cli.summary import Summary
    from litsift.worker.feed import plan
    from litsift.worker.feed.follower import Follower
    from litsift.worker.feed.sources import NotReadyError, open_source

    with _embedded() as context, closing(open_source(feed)) as source:
        summary, follower = Summary(context), Follower(context, source)
        with context.ledger.read() as connection:
            first = not plan.follows_feed(connection)
        follower.poll(latest=latest)
        if first and not latest:
            there = counted(len(follower.listing), "file")
            say(f"Following {source} from now, and leaving the {there} there. To try the newest: --latest 1")
        _drain(context, bulk=True, more=follower.advance)
        good = summary.finish(as_json=as_json)
        for failure in follower.failures.values():
            complain(f"{failure} The next sync will try it again.")
            good &= isinstance(failure, NotReadyError)
        with context.ledger.read() as connection:
            missing = [row.serial.name for row in plan.load(connection, "missing")]
        if missing:
            complain(
                f"The feed lacks {counted(len(missing), 'file')}: {', '.join(missing[:5])}. "
                "Each is taken when it appears. If none will, run `litsift accept-gaps`."
            )
        if missing or not good:
            raise typer.Exit(1)


@contextmanager
def _embedded() -> Iterator["Context"]:
    from litsift.worker.embedded import exclusive
    from litsift.worker.logs import configure_logs
    from litsift.worker.settings import Settings

    configure_logs(service=False)
    interrupt_on_signals()
    try:
        with exclusive(Settings.load()) as context:
            yield context
    except KeyboardInterrupt:
        say("Stopped. Nothing is lost: the same command goes on from here.")
        raise typer.Exit(130) from None


def _drain(context: "Context", *, bulk: bool, more: Callable[[], bool] = lambda: False) -> None:
    from rich.console import Console

    from litsift.worker.embedded import drain
    from litsift.worker.ledger import files, tables

    with Console(stderr=True).status("Starting") as spinner:

        def tick() -> bool:
            with context.ledger.read() as connection:
                busy = files.find(connection, tables.files.c.state.in_(("queued", "reading", "scoring")))
            read = sum(file.read for file in busy)
            scored = sum(sum(file.outcomes.values()) for file in busy)
            doing = f"Scoring: {scored:,} of {read:,} records" if read else "Reading"
            spinner.update(f"{doing} ({counted(len(busy), 'file')} to go)")
            return more()

        drain(context, bulk=bulk, tick=tick)
