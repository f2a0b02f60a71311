"""One POST for each event, signed as the Standard Webhooks specification says."""

import base64
import hmac
import json
import os
import time
from collections.abc import Sequence

import httpx

from litsift.pipeline.errors import LitsiftError
from litsift.worker.ledger.outbox import Entry
from litsift.worker.sinks.base import Sink


class Webhook(Sink):
    """Any reply but 2xx is a failure, a redirect too: the event waits, and so do those after it."""

    def __init__(self, url: str, secret_env: str) -> None:
        secret = os.environ.get(secret_env, "")
        if not secret:
            raise LitsiftError(f"The variable {secret_env} is not set. It must hold the webhook's secret.")
        self._key = base64.b64decode(secret[6:] + "==") if secret.startswith("whsec_") else secret.encode()
        self._url = url
        self._client = httpx.Client(timeout=10)

    def send(self, entries: Sequence[Entry]) -> None:
        for entry in entries:
            event_id, sent_at = json.loads(entry.event)["id"], str(int(time.time()))
            signature = hmac.digest(self._key, f"{event_id}.{sent_at}.{entry.event}".encode(), "sha256")
            headers = {
                "content-type": "application/json",
                "webhook-id": event_id,
                "webhook-timestamp": sent_at,
                "webhook-signature": f"v1,{base64.b64encode(signature).decode()}",
            }
            # The reply's body is never read, and the URL never quoted: its path may be a password.
            with self._client.stream("POST", self._url, content=entry.event, headers=headers) as reply:
                if not reply.is_success:
                    raise LitsiftError(f"The webhook answered {event_id} with status {reply.status_code}.")

    def close(self) -> None:
        self._client.close()
