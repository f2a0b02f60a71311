"""A stand-in for the trained model that goes by keywords, so that tests can script its verdicts.

`python -m tests.support.keywords ...` is the command line with this model in every process.
"""

import os
import signal
import time

from litsift.pipeline.bundle import Bundle, Topic
from litsift.schemas.annotations import Assessment, Span
from litsift.worker.context import Context

TOPICS = ("ppi", "ppim")


def topics_of(text):
    return [] if "binds" not in text else ["ppi", "ppim"] if "mutation" in text else ["ppi"]


class KeywordModel:
    def __init__(self):
        self.assessed = []
        self.broken = False
        self.poison = "poison"

    def set_aside(self, records):
        return [None if "protein" in record.text else {} for record in records]

    def assess(self, records):
        text = " ".join(record.text for record in records)
        time.sleep(float(os.environ.get("KEYWORD_SECONDS", 0)))
        if "lethal" in text:
            os.kill(os.getpid(), signal.SIGKILL)
        if self.broken or self.poison in text:
            raise ValueError("cannot score this")
        if text.count("greedy") > 2:
            raise MemoryError
        self.assessed += [record.pmid for record in records]
        return [
            Assessment(
                {topic: _score(record, topic) for topic in TOPICS},
                (),
                (),
                dict.fromkeys(TOPICS, (Span(0, len(record.title)),)),
            )
            for record in records
        ]


def _score(record, topic):
    return (0.8 if topic in topics_of(record.text) else 0.2) + len(record.text) % 100 / 1000


def write_bundle(folder):
    folder.mkdir(exist_ok=True)
    thresholds = {"sensitive": 0.1, "balanced": 0.5, "precise": 0.95}
    Bundle(folder, "keywords", {}, dict.fromkeys(TOPICS, Topic([], thresholds))).save()
    return folder


if __name__ in ("__main__", "__mp_main__"):
    Context.screen = Context.triage = KeywordModel()

if __name__ == "__main__":
    from litsift.cli import main

    main()
