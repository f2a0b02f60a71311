"""Commands that keep no state: `parse`, `score` and `tag`."""

import json
import shutil
import sys
import tempfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import asdict
from itertools import islice
from pathlib import Path
from typing import Annotated

import typer

from litsift.cli.options import AlwaysJson, Paths, opened
from litsift.cli.output import complain
from litsift.pipeline.errors import InputError
from litsift.schemas.records import Deletion, Record

commands = typer.Typer()
Items = Iterator[Record | Deletion]
_CHUNK = 4000


@commands.command(rich_help_panel="Without a ledger")
def parse(paths: Paths, _: AlwaysJson = False) -> None:
    """Print the records and deletions of files, as JSON Lines."""
    from litsift.pipeline.readers import to_json

    _print_each_file(paths, lambda items: map(to_json, items))


@commands.command(rich_help_panel="Without a ledger")
def score(
    paths: Paths,
    screen: Annotated[
        bool, typer.Option(help="Without the screen, the ensemble scores every record.")
    ] = True,
    _: AlwaysJson = False,
) -> None:
    """Print each record's scores and whether it is relevant, as JSON Lines."""
    from litsift.pipeline.scoring import Scorer

    with opened() as context:
        scorer = Scorer(context.bundle, device=context.settings.device)
        thresholds = context.config.thresholds(context.bundle)

    def lines(items: Items) -> Iterator[str]:
        for records in _chunks(items):
            for record, each in zip(records, scorer.score(records, thresholds, screen=screen), strict=True):
                row = {"pmid": record.pmid, "version": record.version, "scores": each.scores}
                yield json.dumps(row | {"relevant": each.relevant, "screened": each.screened})

    _print_each_file(paths, lines)


@commands.command(rich_help_panel="Without a ledger")
def tag(paths: Paths, _: AlwaysJson = False) -> None:
    """Print each record's entities, as JSON Lines."""
    from litsift.pipeline.entities.annotator import Annotator
    from litsift.pipeline.triage import choose_device

    with opened() as context:
        annotator = Annotator.load(context.bundle.folder, choose_device(context.settings.device))

    def lines(items: Items) -> Iterator[str]:
        for records in _chunks(items):
            for document in annotator.annotate(records):
                entities = list(map(asdict, document.entities()))
                yield json.dumps({"pmid": document.record.pmid, "entities": entities, "methods": []})

    _print_each_file(paths, lines)


def for_each_file(paths: Sequence[Path], handle: Callable[[Path], None]) -> bool:
    """Handle every file. A bad one is reported and does not stop the others. False if there was one."""
    from litsift.pipeline.readers import expand

    good = True
    queue = [(path, False) for path in reversed(paths)]
    while queue:
        path, expanded = queue.pop()
        try:
            if expanded:
                handle(path)
            else:
                queue += [(file, True) for file in reversed(expand([path]))]
        except InputError as error:
            complain(str(error))
            good = False
    return good


def _print_each_file(paths: Sequence[Path], lines: Callable[[Items], Iterable[str]]) -> None:
    from litsift.pipeline.readers import read

    def print_whole(path: Path) -> None:
        # Held back until the end, so that half a file is never taken for all of it.
        with tempfile.TemporaryFile("w+", encoding="utf-8") as held:
            held.writelines(f"{line}\n" for line in lines(read(path)))
            held.seek(0)
            shutil.copyfileobj(held, sys.stdout)

    if not for_each_file(paths, print_whole):
        raise typer.Exit(1)


def _chunks(items: Items) -> Iterator[list[Record]]:
    records = (item for item in items if isinstance(item, Record))
    return iter(lambda: list(islice(records, _CHUNK)), [])
