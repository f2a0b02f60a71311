"""An optional member: any Hugging Face encoder with a classification layer."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from litsift.pipeline.errors import LitsiftError
from litsift.pipeline.models.batches import group_by_length
from litsift.schemas.records import Record

_MAX_PIECES = 512
_BATCH_CHARACTERS = 30_000


@dataclass(frozen=True)
class Transformer:
    """A tokeniser and its model. It reads a record's first 512 word pieces."""

    tokeniser: Any
    network: Any

    @classmethod
    def load(cls, source: Path | str, device: torch.device, *, outputs: Sequence[str] = ()) -> Self:
        """From a folder or a model's name on the hub. With `outputs`, it gets a new last layer."""
        try:
            from transformers import AutoModelForSequenceClassification, AutoTokenizer
        except ImportError as error:
            raise LitsiftError(
                "A transformer member needs an extra: pip install '.[transformers]'"
            ) from error
        head: dict[str, Any] = (
            {"id2label": dict(enumerate(outputs)), "ignore_mismatched_sizes": True} if outputs else {}
        )
        try:
            network = AutoModelForSequenceClassification.from_pretrained(source, dtype=torch.float32, **head)
            return cls(AutoTokenizer.from_pretrained(source), network.to(device).eval())
        except OSError as error:
            raise LitsiftError(f"The encoder {source} cannot be loaded: {error}") from error

    @property
    def outputs(self) -> list[str]:
        """The name of each logit."""
        return [name for _, name in sorted(self.network.config.id2label.items())]

    def save(self, folder: Path) -> None:
        """Write both as Hugging Face does. The folder is whole or absent."""
        partial = folder.with_suffix(".partial")
        self.tokeniser.save_pretrained(partial)
        self.network.save_pretrained(partial)
        partial.replace(folder)

    def logits(self, records: Sequence[Record]) -> Tensor:
        """Records × outputs, for one batch."""
        limit = min(_MAX_PIECES, self.network.config.max_position_embeddings)
        texts = [record.text for record in records]
        pieces = self.tokeniser(texts, padding=True, truncation=True, max_length=limit, return_tensors="pt")
        logits: Tensor = self.network(**pieces.to(self.network.device)).logits
        return logits

    def read(self, records: Sequence[Record]) -> list[NDArray[np.float32]]:
        """A row of logits for each record."""
        rows = np.empty((len(records), 1, len(self.outputs)), dtype=np.float32)
        with torch.no_grad():
            for group in group_by_length([len(record.text) for record in records], tokens=_BATCH_CHARACTERS):
                rows[group, 0] = self.logits([records[index] for index in group]).cpu().numpy()
        return list(rows)
