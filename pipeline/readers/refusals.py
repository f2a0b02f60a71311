"""Why a file is refused: the limits, and the error that `read` words for the user."""

MB = 2**20

MAX_TEXT = 100_000  # Characters of title and abstract together.
MAX_RECORD = 32 * MB  # Unpacked, from the end of one record to the end of the next.
MAX_TAGS = 1_000_000  # Tags and attributes in one record: each costs 100 to 250 bytes once parsed.
MAX_PROLOG = 1 * MB
MAX_LINE = 8 * MB
MAX_XZ_MEMORY = 256 * MB

# A ratio alone cannot tell a bomb from many similar records, so each record adds to the allowance.
UNPACKED_FREE = 64 * MB
UNPACKED_PER_BYTE = 100
UNPACKED_PER_RECORD = 50_000

DOWNLOAD = "Download it again."
CORRECT = "Correct or remove that record."
CONVERT = "Give PubMed XML or JSON Lines, plain or compressed with gzip or xz."
TAG = "Only `litsift tag` reads BioC and JATS. Here, give PubMed XML or JSON Lines."
DISTRUST = "No real file does this: check where it came from."


class Refusal(Exception):
    """A cause that reads on from the file's name, and the way on."""

    def __init__(self, cause: str, advice: str) -> None:
        self.cause = cause
        self.advice = advice
