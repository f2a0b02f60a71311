"""Tunes an encoder on both topics at once: our own, or any from Hugging Face."""

import torch

from litsift.pipeline.models.transformer import Transformer
from litsift.pipeline.models.tuned import TunedNetwork
from litsift.pipeline.models.weights import save_network
from litsift.pipeline.training.loop import fit
from litsift.pipeline.training.targets import OUTPUTS, Targets
from litsift.pipeline.training.workshop import Workshop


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
