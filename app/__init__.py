"""Find the protein-interaction papers in NLM's update files."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from litsift.api import score

__all__ = ["score"]


def __getattr__(name: str) -> Any:
    """Import the models only for those who score: consumers import this package too."""
    if name in __all__:
        from litsift import api

        return getattr(api, name)
    raise AttributeError(f"module 'litsift' has no attribute {name!r}")
