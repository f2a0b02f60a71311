"""The vocabulary and its fastText vectors. Serving needs only the exported matrix."""

import tempfile
from collections import Counter
from collections.abc import Sequence
from functools import cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from litsift.pipeline.text.tokens import split_words
from litsift.pipeline.text.vocabulary import PADDING, UNKNOWN, Vocabulary, known_word, normalise, shape
from litsift.schemas.records import Record

_WORDS = 36_000
_SHAPES = 100
_MIN_RECORDS = 4


def choose_words(texts: Sequence[Sequence[str]]) -> set[str]:
    """The words that the most records use, and the commonest shapes of the others."""
    word_of = cache(normalise)
    records_with = Counter(word for tokens in texts for word in dict.fromkeys(map(word_of, tokens)))
    words = {word for word, count in records_with.most_common(_WORDS) if word and count >= _MIN_RECORDS}
    shapes = Counter(shape(token) for tokens in texts for token in tokens if word_of(token) not in words)
    return words | {f"<{pattern}>" for pattern, _ in shapes.most_common(_SHAPES)}


def train_embeddings(
    records: Sequence[Record], *, dimensions: int, epochs: int, threads: int, seed: int
) -> tuple[Vocabulary, NDArray[np.float32]]:
    """Skip-gram vectors, centred and scaled to a variance of one in each dimension."""
    import fasttext  # Only this step needs it.

    texts = [split_words(records[i].text) for i in np.random.default_rng(seed).permutation(len(records))]
    known = choose_words(texts)
    word_of = cache(lambda token: known_word(token, known))
    counts = Counter(word for tokens in texts for word in map(word_of, tokens))
    words = [PADDING, UNKNOWN, *(word for word, _ in counts.most_common() if word != UNKNOWN)]
    with tempfile.TemporaryDirectory() as folder:
        corpus = Path(folder, "corpus.txt")
        with corpus.open("w", encoding="utf-8") as file:
            file.writelines(" ".join(map(word_of, tokens)) + "\n" for tokens in texts)
        model = fasttext.train_unsupervised(
            str(corpus), dim=dimensions, epoch=epochs, minCount=1, minn=4, maxn=5, bucket=200_000,
            thread=threads, verbose=0,
        )  # fmt: skip
    vectors = np.stack([model.get_word_vector(word) for word in words]).astype(np.float32)
    vectors = (vectors - vectors.mean(axis=0)) / vectors.std(axis=0)
    vectors[0] = 0
    return Vocabulary(words), vectors
