"""Layers that ignore padding, so that a record's score does not depend on its batch."""

import torch
from torch import Tensor, nn

_FAR_BELOW = -1e4


def reverse(values: Tensor, lengths: Tensor) -> Tensor:
    """Reverse each sequence within its own length, leaving the padding on the right."""
    count, steps = values.shape[:2]
    positions = torch.arange(steps, device=values.device)
    source = torch.where(positions < lengths[:, None], lengths[:, None] - 1 - positions, positions)
    source = source + steps * torch.arange(count, device=values.device)[:, None]
    return values.flatten(0, 1).index_select(0, source.flatten()).view(values.shape)


def max_pool(values: Tensor, mask: Tensor) -> Tensor:
    """The largest value of each feature over a sequence."""
    return values.masked_fill(~mask[..., None], _FAR_BELOW).max(dim=1).values


def softmax_over(energies: Tensor, mask: Tensor) -> Tensor:
    """Attention weights that sum to one over a sequence."""
    return energies.masked_fill(~mask[..., None], _FAR_BELOW).softmax(dim=1)


class BiLSTM(nn.Module):
    """Two LSTMs, one reading backwards. Packed sequences would bypass the fused CPU kernel."""

    def __init__(self, inputs: int, units: int) -> None:
        super().__init__()
        self.ahead = nn.LSTM(inputs, units, batch_first=True)
        self.back = nn.LSTM(inputs, units, batch_first=True)

    def forward(self, values: Tensor, lengths: Tensor) -> Tensor:
        back = reverse(self.back(reverse(values, lengths))[0], lengths)
        return torch.cat([self.ahead(values)[0], back], dim=-1)


class Convolution(nn.Module):
    """A window of three tokens and a ReLU."""

    def __init__(self, inputs: int, filters: int) -> None:
        super().__init__()
        self.window = nn.Conv1d(inputs, filters, 3, padding=1)

    def forward(self, values: Tensor, mask: Tensor) -> Tensor:
        # One matrix product over overlapping views: quicker on a CPU than conv1d with its two transposes.
        windows = nn.functional.pad(values * mask[..., None], (0, 0, 1, 1)).unfold(1, 3, 1).transpose(2, 3)
        weight = self.window.weight.transpose(1, 2).flatten(1)
        return nn.functional.linear(windows.flatten(2).contiguous(), weight, self.window.bias).relu()


class SequenceDropout(nn.Module):
    """Drops the same features at every token: it suits LSTMs, and draws few random numbers."""

    def __init__(self, rate: float) -> None:
        super().__init__()
        self.rate = rate

    def forward(self, values: Tensor) -> Tensor:
        if not self.training:
            return values
        return values * nn.functional.dropout(values.new_ones(len(values), 1, values.shape[-1]), self.rate)
