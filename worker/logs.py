"""Structured logs on standard error, with no credentials in them."""

import logging
import re
import sys

import structlog

_USER_INFO = re.compile(r"(?<=://)[^\s/\"]*@")
_QUERY = re.compile(r"(://[^\s?\"]*\?)[^\s\"'\\]+")


def redact(text: str) -> str:
    """Hide the user, password and query of each URL."""
    return _QUERY.sub(r"\1***", _USER_INFO.sub("***@", text))


def describe(error: BaseException) -> str:
    """An error in one line, fit to store and to show."""
    cause = getattr(error, "orig", None) or error  # SQLAlchemy's wrapper adds the statement and its values.
    return redact(" ".join(str(cause).split()) or type(cause).__name__)[:1000].replace("\0", "")


class _Redacting(structlog.stdlib.ProcessorFormatter):
    def format(self, record: logging.LogRecord) -> str:
        return redact(super().format(record))


def configure_logs(*, service: bool) -> None:
    """JSON Lines from INFO up for the service; plain warnings for a command. Libraries' logs too."""
    shared: list[structlog.typing.Processor] = [structlog.stdlib.add_log_level]
    renderer: structlog.typing.Processor = structlog.dev.ConsoleRenderer(colors=False, pad_level=False)
    if service:
        shared += [structlog.processors.TimeStamper("iso"), structlog.processors.format_exc_info]
        renderer = structlog.processors.JSONRenderer()
    structlog.configure(
        processors=[*shared, _Redacting.wrap_for_formatter], logger_factory=structlog.stdlib.LoggerFactory()
    )
    handler = logging.StreamHandler(sys.stderr)
    handler.setFormatter(_Redacting(processor=renderer, foreign_pre_chain=shared))
    logging.basicConfig(handlers=[handler], level=logging.INFO if service else logging.WARNING, force=True)
    logging.captureWarnings(True)
    # httpx would log each URL, and a webhook's path is often its password.
    for chatty in ("httpx", "alembic", "celery.app.trace", "celery.worker.strategy"):
        logging.getLogger(chatty).setLevel(logging.WARNING)
