"""Arguments that several commands share, and the context that they work in."""

import signal
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from litsift.pipeline.errors import LitsiftError

if TYPE_CHECKING:
    from litsift.worker.context import Context

Paths = Annotated[list[Path], typer.Argument(metavar="PATH...", help="Files or folders.", readable=False)]
Json = Annotated[bool, typer.Option("--json", help="Write JSON Lines.")]
AlwaysJson = Annotated[bool, typer.Option("--json", hidden=True)]
Publish = Annotated[
    bool,
    typer.Option("--publish", help="Take a file without an NLM name, though this ledger follows a feed."),
]
FEED = typer.Option(envvar="LITSIFT_FEED", help="'nlm', a mirror's URL or a watched folder.")
Feed = Annotated[str, FEED]
Topic = Annotated[str | None, typer.Option(help="One topic; by default, all.")]


@contextmanager
def opened() -> Iterator["Context"]:
    """The context that the environment names."""
    from litsift.worker.context import Context
    from litsift.worker.logs import configure_logs
    from litsift.worker.settings import Settings

    configure_logs(service=False)
    with closing(Context(Settings.load())) as context:
        yield context


def interrupt_on_signals() -> None:
    """Make SIGTERM and Ctrl-C alike: both raise KeyboardInterrupt."""
    for stop in (signal.SIGTERM, signal.SIGINT):
        signal.signal(stop, signal.default_int_handler)


def chosen_topics(context: "Context", topic: str | None) -> list[str]:
    """The topic that was asked for, or all of them."""
    known = list(context.bundle.topics)
    if topic is not None and topic.lower() not in known:
        raise LitsiftError(f"There is no topic {topic}. The topics are {', '.join(known)}.")
    return [topic.lower()] if topic else known
