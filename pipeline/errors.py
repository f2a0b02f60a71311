"""Errors that a user can act on."""


class LitsiftError(Exception):
    """Names the thing, the cause and the way on. Commands print it without a traceback."""


class InputError(LitsiftError):
    """A file cannot be read as records. Reading it again will not help."""


class BundleError(LitsiftError):
    """A folder is not a bundle that this release can load."""
