"""Plain words for failures that are not litsift's own."""

import errno

import httpx
from kombu.exceptions import KombuError
from redis import RedisError
from sqlalchemy.exc import DBAPIError

from litsift.pipeline.errors import LitsiftError
from litsift.worker.logs import describe, redact

_KEPT = "Nothing is lost: put it right and run the command again."


def explain(error: BaseException) -> str | None:
    """What to tell the user, or None for an error that is a bug and deserves its traceback."""
    if isinstance(error, LitsiftError):
        return redact(str(error))
    if isinstance(error, DBAPIError):
        cause = describe(error).rstrip(".")
        hint = " Is the disk full?" if "disk I/O" in cause or "unable to open" in cause else ""
        return f"The ledger cannot be used: {cause}.{hint} {_KEPT}"
    if isinstance(error, RedisError | KombuError | httpx.HTTPError):
        return f"A server cannot be used: {describe(error)}"
    if isinstance(error, OSError):
        full = error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
        return f"The disk is full ({describe(error)}). {_KEPT}" if full else describe(error)
    return None
