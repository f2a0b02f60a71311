"""How commands go through the files that they are given."""

import pickle
import tempfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import TypeVar

import typer

from litsift.cli.output import complain
from litsift.pipeline.chunking import chunks
from litsift.pipeline.errors import InputError

Row = TypeVar("Row")


class EachFile:
    """Goes through files and folders. A bad one is reported, and does not stop the others."""

    def __init__(self, paths: Sequence[Path], *, articles: bool = False) -> None:
        self._paths, self._articles = paths, articles
        self.good = True

    def __call__(self, handle: Callable[[Path], Row]) -> Iterator[Row]:
        """What `handle` returns for each file that it accepts."""
        from litsift.pipeline.readers import expand

        for files in self._accepted(lambda path: expand([path], articles=self._articles), self._paths):
            yield from self._accepted(handle, files)

    def whole(self, rows: Callable[[Path], Iterable[Row]]) -> Iterator[Row]:
        """Each file's rows, held on disk until its end, so that half a file is never taken for all of it."""

        def hold(path: Path) -> int:
            held.seek(0)
            count = 0
            for chunk in chunks(rows(path), 1000):
                pickle.dump(chunk, held)
                count += 1
            return count

        with tempfile.TemporaryFile() as held:
            for count in self(hold):
                held.seek(0)
                for _ in range(count):
                    yield from pickle.load(held)

    def exit(self) -> None:
        """End the command with code 1 if a file was bad."""
        if not self.good:
            raise typer.Exit(1)

    def _accepted(self, handle: Callable[[Path], Row], paths: Iterable[Path]) -> Iterator[Row]:
        for path in paths:
            try:
                yield handle(path)
            except InputError as error:
                complain(str(error))
                self.good = False
