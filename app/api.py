"""Scoring from Python."""

from collections.abc import Iterable
from functools import lru_cache
from pathlib import Path

from litsift.pipeline.bundle import Bundle, OperatingPoint
from litsift.pipeline.scoring import Scored, Scorer
from litsift.pipeline.text.tokens import split_title
from litsift.schemas.records import Record
from litsift.worker.settings import Settings

Text = str | tuple[str, str] | Record
_CHUNK = 5000


def score(
    texts: Iterable[Text], *, operating_point: OperatingPoint = "balanced", screen: bool = True
) -> list[Scored]:
    """Score records, (title, abstract) pairs or plain strings, whose first sentence is the title.

    The model is loaded once, from `LITSIFT_BUNDLE` onto `LITSIFT_DEVICE` if those are set.
    """
    if isinstance(texts, str):
        raise TypeError("score takes a list of texts. For one text, call score([text]).")
    settings, records = Settings.load(), list(map(_record, texts))
    scorer = _scorer(settings.bundle, settings.device)
    thresholds = scorer.bundle.thresholds(operating_point)
    chunks = (records[start : start + _CHUNK] for start in range(0, len(records), _CHUNK))
    return [each for chunk in chunks for each in scorer.score(chunk, thresholds, screen=screen)]


@lru_cache(maxsize=1)
def _scorer(bundle: Path | None, device: str) -> Scorer:
    return Scorer(Bundle.open(bundle), device=device)


def _record(text: Text) -> Record:
    if isinstance(text, Record):
        return text
    title, abstract = split_title(text) if isinstance(text, str) else text
    return Record(pmid="0", title=title, abstract=abstract)
