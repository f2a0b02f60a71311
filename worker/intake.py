"""Takes in the files that a user hands to `run` or `submit`."""

from collections import deque
from itertools import islice
from pathlib import Path

from litsift.pipeline.errors import InputError
from litsift.pipeline.readers import read
from litsift.worker import spool
from litsift.worker.context import Context
from litsift.worker.feed.plan import follows_feed
from litsift.worker.ledger import files
from litsift.worker.ledger.files import File
from litsift.worker.ledger.positions import Serial

_CHECKED_RECORDS = 2000


def hand_in(context: Context, path: Path, *, copy: bool, publish: bool) -> File:
    """Register a file, to be read in place or from a copy in the spool."""
    if path.exists() and not path.is_file():
        raise InputError(f"{path} is not a regular file. Save its content to one first.")
    # Whoever submits does not wait for the worker, so more is checked before the file is taken.
    deque(islice(read(path), _CHECKED_RECORDS if copy else 1), maxlen=0)
    with context.ledger.read() as connection:
        if not publish and not Serial.of(path.name) and follows_feed(connection):
            raise InputError(
                f"{path.name} is not named as NLM's files are, so its records would outrank the feed's and "
                "reach your consumers. Use `litsift score` to look at it, or --publish if you mean that."
            )
    if copy:
        location, digest, _ = spool.store(context.settings, spool.chunks_of(path))
    else:
        location, digest = str(path.absolute()), spool.digest_of(path)
    with context.ledger.write() as connection:
        file = files.register(connection, name=path.name, digest=digest, path=location)
    if file.path != location:
        spool.discard(context.settings, location)
    return file
