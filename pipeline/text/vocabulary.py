"""Turns tokens into the integers that the networks read."""

import re
import unicodedata
import zlib
from array import array
from collections.abc import Container, Sequence
from functools import lru_cache
from pathlib import Path
from typing import Self

import numpy as np
from numpy.typing import NDArray

from litsift.pipeline.text.tokens import split_words

PADDING = "<pad>"
UNKNOWN = "<unknown>"
SPELLING_BUCKETS = 6000
FEATURES = 6
"""Per token: its word, then five hashed pieces of its spelling."""

_AMINO_ACID = "(?:Ala|Arg|Asn|Asp|Cys|Gln|Glu|Gly|His|Ile|Leu|Lys|Met|Phe|Pro|Ser|Thr|Trp|Tyr|Val)"
_LETTER = "[ACDEFGHIKLMNPQRSTVWY]"
# Which residue it is never matters to a topic; that one is named does.
_PLACEHOLDER = re.compile(
    rf"(?P<substitution>{_LETTER}\d{{2,4}}(?:{_LETTER}|X)|{_AMINO_ACID}\d+(?:{_AMINO_ACID}|Ter|X))"
    rf"|(?P<residue>{_AMINO_ACID}\d+)|(?P<snp>rs\d+)|(?P<decimal>\d+\.\d+)|(?P<number>\d{{3,}})"
)
_DASHES = str.maketrans(dict.fromkeys("‐‑‒–—−", "-"))
_RUN = re.compile(r"(.)\1{2,}")


def normalise(token: str) -> str:
    """The word that a token stands for: lower case, or a placeholder for a number or mutation."""
    if not token.isascii():
        token = unicodedata.normalize("NFKC", token).translate(_DASHES).replace(" ", "")
    match = _PLACEHOLDER.fullmatch(token)
    return f"<{match.lastgroup}>" if match else token.lower()


def shape(token: str) -> str:
    """The pattern of a token's letters and digits: "Utp21" is "Xxx00", as is "Cdc420"."""
    marks = ("0" if c.isdigit() else "X" if c.isupper() else "x" if c.isalpha() else c for c in token)
    return _RUN.sub(r"\1\1", "".join(marks))


def known_word(token: str, known: Container[str]) -> str:
    """A token's word or, for a rare one, its shape, which tells a gene symbol from prose."""
    if (word := normalise(token)) in known or (word := f"<{shape(token)}>") in known:
        return word
    return UNKNOWN


class Vocabulary:
    """The words that have embeddings, commonest first, after the padding."""

    def __init__(self, words: Sequence[str]) -> None:
        self.words = list(words)
        self._ids = {word: index for index, word in enumerate(words)}
        self._features = lru_cache(maxsize=100_000)(self._pack_features)
        self._chunk_ids = lru_cache(maxsize=400_000)(self._pack_ids)

    @classmethod
    def load(cls, path: Path) -> Self:
        """Read one word a line."""
        return cls(path.read_text(encoding="utf-8").splitlines())

    def save(self, path: Path) -> None:
        """Write one word a line."""
        path.write_text("\n".join(self.words) + "\n", encoding="utf-8")

    def encode(self, tokens: Sequence[str]) -> NDArray[np.int32]:
        """One row of `FEATURES` integers for each token."""
        packed = bytearray().join(map(self._features, tokens))
        return np.frombuffer(packed, dtype=np.int32).reshape(-1, FEATURES)

    def word_ids(self, text: str) -> NDArray[np.int32]:
        """The word of each token of a text. No token spans a space, so chunks can be cached whole."""
        return np.frombuffer(b"".join(map(self._chunk_ids, text.split())), dtype=np.int32)

    def _pack_ids(self, chunk: str) -> bytes:
        return array("i", [self._ids[known_word(token, self._ids)] for token in split_words(chunk)]).tobytes()

    def _pack_features(self, token: str) -> bytes:
        lower = re.sub(r"\d", "0", token.lower())
        pieces = (shape(token), lower[:3], lower[-2:], lower[-3:], lower[-5:])
        hashes = (
            zlib.crc32(f"{kind}{piece}".encode(errors="replace")) % SPELLING_BUCKETS
            for kind, piece in enumerate(pieces)
        )
        return array("i", [self._ids[known_word(token, self._ids)], *hashes]).tobytes()
