"""Trains the members that learn both topics at once: tuned encoders, Wang's model, a transformer."""

from collections.abc import Sequence

import numpy as np
import torch
from numpy.typing import NDArray
from scipy.sparse import csr_array
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.linear_model import LogisticRegression

from litsift.pipeline.models.transformer import Transformer
from litsift.pipeline.models.tuned import TunedNetwork
from litsift.pipeline.models.wang import BUCKETS, Features, Group, LinearNetwork
from litsift.pipeline.models.weights import save_network
from litsift.pipeline.training.loop import fit
from litsift.pipeline.training.targets import OUTPUTS, Targets
from litsift.pipeline.training.workshop import Workshop

_LINEAR_GROUPS: list[Group] = ["words", "entities", "context", "pairs", "title"]
_LINEAR_C = 10.0


def presence_matrix(rows: Sequence[NDArray[np.int64]]) -> csr_array:
    """Ones in each row's buckets."""
    columns, ends = np.concatenate(rows).astype(np.int32), np.cumsum([0, *map(len, rows)], dtype=np.int32)
    return csr_array((np.ones(len(columns)), columns, ends), shape=(len(rows), BUCKETS))


def train_linear(workshop: Workshop, name: str, targets: Targets) -> None:
    """Logistic regression over Wang's features, less MeSH, which new records do not have."""
    features = Features(workshop.vocabulary, _LINEAR_GROUPS)
    scale = TfidfTransformer()
    matrix = scale.fit_transform(presence_matrix(list(map(features, workshop.annotate(targets.records)))))
    path, network = workshop.begin(name), LinearNetwork(groups=_LINEAR_GROUPS, outputs=OUTPUTS)
    network.rarity.copy_(torch.from_numpy(scale.idf_))
    for output, (labels, weights) in enumerate(zip(targets.labels.T, targets.weights.T, strict=True)):
        model = LogisticRegression(C=_LINEAR_C, solver="liblinear", dual=True, random_state=workshop.seed)
        model.fit(matrix[weights > 0], labels[weights > 0], weights[weights > 0])
        network.weights[:, output], network.bias[output] = (
            torch.from_numpy(model.coef_[0]),
            model.intercept_[0],
        )
    save_network(network, path, groups=_LINEAR_GROUPS, outputs=OUTPUTS)


def train_tuned(workshop: Workshop, name: str, targets: Targets, *, epochs: int, rate: float) -> None:
    """Tune the pre-trained encoder for a fixed number of epochs, its rate falling to zero."""
    inputs = [document.encoded for document in workshop.annotate(targets.records)]
    lexicon, pretrained, path = workshop.lexicon, workshop.encoder(), workshop.begin(name)
    network = TunedNetwork(outputs=OUTPUTS)
    network.encoder.load_state_dict(pretrained.state_dict())
    schedule = workshop.schedule(name, epochs=epochs, rate=rate, batch_tokens=6000)
    fit(network, inputs, lambda batch, rows: targets.loss(network(batch, lexicon).sum(dim=1), rows), schedule)
    save_network(network, path, outputs=OUTPUTS)


def train_transformer(workshop: Workshop, name: str, targets: Targets, *, source: str, epochs: int) -> None:
    """Fine-tune a Hugging Face encoder, named as on the hub or by its folder."""
    inputs = workshop.encode(targets.records)  # Only their lengths are used, to form batches.
    workshop.begin(name)
    transformer = Transformer.load(source, torch.device(workshop.device), outputs=OUTPUTS)
    # Narrower encoders want higher rates: this is 3e-5 for BERT-base.
    rate = 3e-5 * (768 / transformer.network.config.hidden_size) ** 2
    schedule = workshop.schedule(name, epochs=epochs, rate=min(rate, 3e-4), batch_tokens=4000)
    fit(
        transformer.network,
        inputs,
        lambda _, rows: targets.loss(transformer.logits([targets.records[row] for row in rows]), rows),
        schedule,
    )
    transformer.save(workshop.folder / name)
