"""Trains any row of Tables 2 to 4 of Luo 2018."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np
import torch
from numpy.typing import NDArray
from sklearn.metrics import average_precision_score
from torch.nn.functional import binary_cross_entropy_with_logits

from litsift.pipeline.entities.tags import POS_TAGS, TAG_COUNT
from litsift.pipeline.models.batches import Encoded
from litsift.pipeline.models.luo import LuoNetwork
from litsift.pipeline.models.predict import predict
from litsift.pipeline.models.weights import load_network, save_network
from litsift.pipeline.training.loop import fit
from litsift.pipeline.training.workshop import DIMENSIONS, Workshop
from litsift.schemas.records import Record

Tag = Literal["pos", "entities"]
FIVE = ("lstm", "cnn", "lstm-cnn", "rcnn", "hielstm")
TAGS: dict[Tag, int] = {"pos": len(POS_TAGS), "entities": TAG_COUNT}
_BATCH_TOKENS = 9600  # About 32 abstracts.


@dataclass(frozen=True)
class Variant:
    """One of Luo's networks and how it is trained."""

    body: str
    module: Literal["absent", "static", "tuned"] = "absent"
    data: Literal["ppim", "ppi", "combined", "pretrained"] = "ppim"
    """`combined` pools both topics' records; `pretrained` learns `ppi` first, then `ppim`."""
    tags: tuple[Tag, ...] = ()

    @property
    def name(self) -> str:
        """As in `lstm+tuned+pos`."""
        return "+".join(
            p for p in (self.body, self.module, self.data, *self.tags) if p not in ("absent", "ppim")
        )


PPI_MODULE = Variant("attention", data="ppi")


def network(workshop: Workshop, variant: Variant) -> LuoNetwork:
    """The trained network."""
    if not workshop.path(variant.name).exists():
        _train(workshop, variant)
    return load_network(LuoNetwork, workshop.path(variant.name)).to(workshop.device)


def logits(workshop: Workshop, variant: Variant, records: Sequence[Record]) -> NDArray[np.float32]:
    """The trained network's logit for each record."""
    return _logits(workshop, network(workshop, variant), _inputs(workshop, variant, records))


def _inputs(workshop: Workshop, variant: Variant, records: Sequence[Record]) -> list[Encoded]:
    if variant.tags:
        return [document.encoded for document in workshop.annotate(records)]
    return workshop.encode(records)


def _logits(workshop: Workshop, model: LuoNetwork, records: Sequence[Encoded]) -> NDArray[np.float32]:
    lexicon = workshop.fasttext()
    return np.concatenate(predict(lambda batch: model(batch, lexicon), records, workshop.device))


def _train(workshop: Workshop, variant: Variant) -> None:
    train, held_out = workshop.split.train, workshop.split.held_out
    records = {"ppi": train.ppi, "combined": train.ppi + train.ppim}.get(variant.data, train.ppim)
    judged = held_out.ppi if variant.data == "ppi" else held_out.ppim
    inputs, judged_inputs = (_inputs(workshop, variant, part) for part in (records, judged))
    module = None if variant.module == "absent" else network(workshop, PPI_MODULE).body
    start = network(workshop, replace(variant, data="ppi")) if variant.data == "pretrained" else None

    path = workshop.begin(variant.name)
    arguments: dict[str, Any] = {
        "body": variant.body,
        "dimensions": DIMENSIONS,
        "module": module is not None,
        "tags": {column: TAGS[column] for column in variant.tags},
    }
    model = start or LuoNetwork(**arguments)
    if module:
        model.module = module.requires_grad_(variant.module == "tuned")
    lexicon = workshop.fasttext()
    labels = torch.tensor([[bool(record.label)] for record in records], device=workshop.device).float()
    schedule = workshop.schedule(variant.name, epochs=12, rate=1e-3, batch_tokens=_BATCH_TOKENS)
    fit(
        model,
        inputs,
        lambda batch, rows: binary_cross_entropy_with_logits(model(batch, lexicon), labels[rows]),
        replace(schedule, optimiser="adadelta", rate=1.0)
        if variant.body == "cnn"
        else replace(schedule, optimiser="rmsprop"),
        judge=lambda: average_precision_score(
            [r.label for r in judged], _logits(workshop, model, judged_inputs)
        ),
    )
    save_network(model, path, **arguments)
