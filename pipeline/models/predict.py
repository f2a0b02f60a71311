"""Runs a network over any number of records."""

from collections.abc import Callable, Sequence

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from litsift.pipeline.models.batches import Batch, Encoded, group_by_length

_BATCH_TOKENS = {"cpu": 4096, "cuda": 131_072}


def predict(
    network: Callable[[Batch], Tensor], records: Sequence[Encoded], device: torch.device | str
) -> list[NDArray[np.float32]]:
    """The network's row for each record, in the records' order. Rows of tokens keep their padding."""
    device = torch.device(device)
    rows: dict[int, NDArray[np.float32]] = {}
    with torch.inference_mode():
        for group in group_by_length([len(record) for record in records], tokens=_BATCH_TOKENS[device.type]):
            output = network(Batch([records[index] for index in group], device))
            rows.update(zip(group, output.cpu().numpy(), strict=True))
    return [rows[index] for index in range(len(records))]
