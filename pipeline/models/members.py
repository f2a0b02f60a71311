"""The members of an ensemble, behind one interface."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray

from litsift.pipeline.bundle import MemberKind
from litsift.pipeline.entities.annotator import Annotator
from litsift.pipeline.entities.document import Document
from litsift.pipeline.models.luo import LuoNetwork
from litsift.pipeline.models.predict import predict
from litsift.pipeline.models.tuned import TunedNetwork
from litsift.pipeline.models.wang import Features, LinearNetwork
from litsift.pipeline.models.weights import load_network


@dataclass(frozen=True)
class Member:
    """Reads documents, and gives each an array of parts × outputs whose column sums are logits."""

    outputs: Sequence[str]
    read: Callable[[Sequence[Document]], list[NDArray[np.float32]]]
    by_token: bool = False
    """The parts are the tokens, so they show where the evidence is."""


def member_path(folder: Path, name: str, kind: MemberKind) -> Path:
    """Where a member lives in a bundle or a work folder."""
    return folder / (name if kind == "transformer" else f"{name}.safetensors")


def load_member(folder: Path, name: str, kind: MemberKind, annotator: Annotator) -> Member:
    """A trained member, on the annotator's device."""
    path, device = member_path(folder, name, kind), annotator.device

    def run(network: torch.nn.Module) -> Callable[[Sequence[Document]], list[NDArray[np.float32]]]:
        network.to(device)
        return lambda documents: predict(
            lambda batch: network(batch, annotator.lexicon), [each.encoded for each in documents], device
        )

    match kind:
        case "luo":
            luo = run(load_network(LuoNetwork, path))
            return Member(["logit"], lambda documents: [row[None] for row in luo(documents)])
        case "tuned":
            tuned = load_network(TunedNetwork, path)
            return Member(tuned.outputs, run(tuned), by_token=True)
        case "linear":
            linear = load_network(LinearNetwork, path)
            features = Features(annotator.vocabulary, linear.groups)
            return Member(
                linear.outputs,
                lambda documents: [
                    linear(torch.from_numpy(features(each)))[None].numpy() for each in documents
                ],
            )
        case "transformer":
            from litsift.pipeline.models.transformer import Transformer  # An optional extra.

            transformer = Transformer.load(path, device)
            return Member(
                transformer.outputs, lambda documents: transformer.read([d.record for d in documents])
            )
