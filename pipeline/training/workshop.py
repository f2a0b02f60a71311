"""A work folder of trained parts. Each is trained when first needed, and loaded ever after."""

import logging
import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

import numpy as np
import torch

from litsift.pipeline.entities.annotator import Annotator
from litsift.pipeline.entities.document import Document
from litsift.pipeline.models.batches import Encoded, encode
from litsift.pipeline.models.encoder import Encoder, Lexicon
from litsift.pipeline.models.weights import load_network, save_network
from litsift.pipeline.text.tokens import tokenise
from litsift.pipeline.text.vocabulary import Vocabulary
from litsift.pipeline.training.corpora import Corpora, distinct
from litsift.pipeline.training.embeddings import train_embeddings
from litsift.pipeline.training.language_model import pretrain
from litsift.pipeline.training.loop import Schedule
from litsift.pipeline.training.splits import Split
from litsift.pipeline.training.taggers import train_entities, train_pos
from litsift.schemas.records import Record

log = logging.getLogger(__name__)
DIMENSIONS = 50


@dataclass
class Workshop:
    """What every member is built on: the data, the embeddings, the language model and the taggers."""

    corpora: Corpora
    folder: Path
    seed: int = 1
    device: str = "cpu"
    effort: float = 1.0
    """Scales every number of epochs; one epoch is the least."""
    _tagged: dict[str, Document] = field(default_factory=dict, init=False)

    def begin(self, part: str) -> Path:
        """Seed the random numbers to train a part, and say where to save it."""
        log.info("training %s", part)
        self.folder.mkdir(parents=True, exist_ok=True)
        torch.manual_seed(self.seed)
        return self.path(part)

    def path(self, part: str) -> Path:
        """The file of a part."""
        return self.folder / f"{part}.safetensors"

    def schedule(self, part: str, *, epochs: int, rate: float, batch_tokens: int) -> Schedule:
        """A part's schedule on this workshop's device, with a checkpoint in its folder."""
        return Schedule(
            epochs=math.ceil(epochs * self.effort),
            rate=rate,
            batch_tokens=batch_tokens,
            seed=self.seed,
            device=self.device,
            checkpoint=self.folder / f"{part}.checkpoint",
        )

    @cached_property
    def split(self) -> Split:
        """The labelled records."""
        return Split.of(self.corpora)

    @cached_property
    def vocabulary(self) -> Vocabulary:
        """The words that have fastText vectors."""
        path = self.folder / "vocabulary.txt"
        if not path.exists():
            log.info("training fastText")
            vocabulary, vectors = train_embeddings(
                distinct(self.corpora.domain_text() + self.corpora.background("clinical")),
                dimensions=DIMENSIONS,
                epochs=math.ceil(5 * self.effort),
                threads=torch.get_num_threads(),
                seed=self.seed,
            )
            self.folder.mkdir(parents=True, exist_ok=True)
            np.save(self.folder / "vectors.npy", vectors)
            vocabulary.save(path)
        return Vocabulary.load(path)

    def fasttext(self) -> Lexicon:
        """A lexicon that holds the fastText vectors and nothing learned. Luo's networks need no more."""
        lexicon = Lexicon(len(self.vocabulary.words), DIMENSIONS)
        lexicon.vectors.copy_(torch.from_numpy(np.load(self.folder / "vectors.npy")).half())
        return lexicon.to(self.device)

    def encoder(self) -> Encoder:
        """A fresh copy of the pre-trained encoder."""
        if not self.path("encoder").exists():
            texts = self.encode(self.corpora.domain_text())
            path = self.begin("encoder")
            lexicon = self.fasttext()
            schedule = self.schedule("encoder", epochs=2, rate=5e-3, batch_tokens=4096)
            encoder = pretrain(lexicon, texts, schedule)
            save_network(lexicon, self.path("lexicon"), words=len(lexicon.vectors), dimensions=DIMENSIONS)
            save_network(encoder, path)
        return load_network(Encoder, self.path("encoder"))

    @cached_property
    def lexicon(self) -> Lexicon:
        """The pre-trained lexicon, fixed."""
        self.encoder()
        return load_network(Lexicon, self.path("lexicon")).requires_grad_(False).to(self.device)

    def encode(self, records: Sequence[Record]) -> list[Encoded]:
        """Records as the networks read them, without tags."""
        return [encode(tokenise(record), self.vocabulary) for record in records]

    @cached_property
    def annotator(self) -> Annotator:
        """The trained taggers."""
        if not self.path("entities").exists():
            schedule = self.schedule("entities", epochs=7, rate=4e-3, batch_tokens=2400)
            lexicon, encoder, path = self.lexicon, self.encoder(), self.begin("entities")
            network = train_entities(self.corpora, self.vocabulary, lexicon, encoder, schedule)
            save_network(network, path, styles=network.style.num_embeddings)
        if not self.path("pos").exists():
            schedule = self.schedule("pos", epochs=6, rate=4e-3, batch_tokens=1000)
            lexicon, path = self.lexicon, self.begin("pos")
            save_network(train_pos(self.corpora, self.vocabulary, lexicon, schedule), path)
        return Annotator.load(self.folder, torch.device(self.device))

    def annotate(self, records: Sequence[Record]) -> list[Document]:
        """Records with their tags. Many members read the same records, so each is tagged once."""
        new = list({record.text: record for record in records if record.text not in self._tagged}.values())
        self._tagged.update(zip((r.text for r in new), self.annotator.annotate(new), strict=True))
        return [replace(self._tagged[record.text], record=record) for record in records]
