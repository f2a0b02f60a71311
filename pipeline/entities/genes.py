"""Names of human genes, and which gene each names."""

import hashlib
import re
from collections.abc import Mapping
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
from safetensors.numpy import load_file, save_file

FILE = "genes.safetensors"
_GREEK = {"α": "alpha", "β": "beta", "γ": "gamma", "δ": "delta", "ε": "epsilon", "ζ": "zeta", "κ": "kappa"}
_SPELLED = str.maketrans(_GREEK)


class Gene(NamedTuple):
    """What a name stands for."""

    id: int
    official: bool
    """The name is the gene's own symbol."""


def key(name: str) -> int:
    """A hash that "TNF-α", "TNFalpha" and "tnf alpha" share."""
    plain = re.sub(r"(?<!\d)[\W_]+|[\W_]+(?!\d)", "", name.lower().translate(_SPELLED))
    return int.from_bytes(
        hashlib.blake2b(plain.encode(errors="replace"), digest_size=8).digest(), signed=True
    )


def save_genes(genes: Mapping[int, Gene], path: Path) -> None:
    """Store sorted keys, and beside each its id, negated for an official symbol. That loads at once."""
    keys = sorted(genes)
    ids = [-genes[each].id if genes[each].official else genes[each].id for each in keys]
    save_file({"keys": np.array(keys, dtype=np.int64), "ids": np.array(ids, dtype=np.int32)}, path)


class GeneNames:
    """The names that stand for exactly one gene."""

    def __init__(self, folder: Path) -> None:
        table = load_file(folder / FILE)
        self._keys, self._ids = table["keys"], table["ids"]
        self.get = lru_cache(maxsize=100_000)(self._get)

    def _get(self, name: str) -> Gene | None:
        at = self._keys.searchsorted(wanted := key(name))
        if at == len(self._keys) or self._keys[at] != wanted:
            return None
        return Gene(abs(int(self._ids[at])), bool(self._ids[at] < 0))
