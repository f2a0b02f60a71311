"""Makes a sink from its configuration. Each kind's library is imported only if it is used."""

from litsift.schemas.events import stream_name
from litsift.worker.config import AnySink, CeleryConfig, JsonLinesConfig, RedisConfig, WebhookConfig
from litsift.worker.settings import Settings
from litsift.worker.sinks.base import Sink


def open_sink(config: AnySink, topic: str, settings: Settings, *, replay: str | None = None) -> Sink:
    """A stream or a file is its own cursor, so a replay gets one to itself, with `replay` in its name."""
    match config:
        case RedisConfig():
            from litsift.worker.sinks.redis_streams import RedisStream

            key = f"litsift:replay:{topic}:{replay}" if replay else stream_name(topic)
            return RedisStream(config.url or settings.redis_url, key, keep=config.keep)
        case JsonLinesConfig():
            from litsift.worker.sinks.json_lines import JsonLines

            name = f"{topic}.replay-{replay}.jsonl" if replay else f"{topic}.jsonl"
            return JsonLines(settings.home / config.folder.expanduser() / name)
        case WebhookConfig():
            from litsift.worker.sinks.webhook import Webhook

            return Webhook(str(config.url), config.secret_env)
        case CeleryConfig():
            from litsift.worker.sinks.celery_task import CeleryTask

            return CeleryTask(config.broker, config.task, config.queue)
