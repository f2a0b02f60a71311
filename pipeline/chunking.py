"""Cuts a stream into lists."""

from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

Item = TypeVar("Item")


def chunks(
    items: Iterable[Item], size: int, weight: Callable[[Item], int] = lambda _: 1
) -> Iterator[list[Item]]:
    """Lists that each end with the item that brings their weight to `size`."""
    chunk, total = [], 0
    for item in items:
        chunk.append(item)
        if (total := total + weight(item)) >= size:
            yield chunk
            chunk, total = [], 0
    if chunk:
        yield chunk
