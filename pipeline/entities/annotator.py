"""Tokenises records and tags their entities and parts of speech."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
import torch
from torch import Tensor

from litsift.pipeline.entities.document import Document
from litsift.pipeline.entities.networks import EntityNetwork, PosNetwork
from litsift.pipeline.entities.tags import decode
from litsift.pipeline.models.batches import Batch, encode
from litsift.pipeline.models.encoder import Lexicon
from litsift.pipeline.models.predict import predict
from litsift.pipeline.models.weights import load_network
from litsift.pipeline.text.tokens import tokenise
from litsift.pipeline.text.vocabulary import Vocabulary
from litsift.schemas.records import Record


@dataclass(frozen=True)
class Annotator:
    """The vocabulary, the lexicon and the two taggers of a bundle."""

    vocabulary: Vocabulary
    lexicon: Lexicon
    entities: EntityNetwork
    pos: PosNetwork
    device: torch.device

    @classmethod
    def load(cls, folder: Path, device: torch.device) -> Self:
        """From a bundle or a work folder."""
        return cls(
            Vocabulary.load(folder / "vocabulary.txt"),
            load_network(Lexicon, folder / "lexicon.safetensors").to(device),
            load_network(EntityNetwork, folder / "entities.safetensors").to(device),
            load_network(PosNetwork, folder / "pos.safetensors").to(device),
            device,
        )

    def annotate(self, records: Sequence[Record]) -> list[Document]:
        """A document for each record."""
        tokens = list(map(tokenise, records))
        encoded = [encode(each, self.vocabulary) for each in tokens]
        for each, tags in zip(encoded, predict(self._tag, encoded, self.device), strict=True):
            each.entities, each.pos = tags[: len(each)].T.astype(np.int32)
        return list(map(Document, records, tokens, encoded))

    def _tag(self, batch: Batch) -> Tensor:
        values = self.lexicon(batch.features)
        entities = torch.from_numpy(
            decode(self.entities(values, batch).cpu().numpy(), batch.mask.cpu().numpy())
        )
        return torch.stack([entities, self.pos(values, batch).argmax(dim=-1).cpu()], dim=-1)
