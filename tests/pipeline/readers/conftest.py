import pytest

from litsift.pipeline.errors import InputError
from litsift.pipeline.readers import read


@pytest.fixture
def load(tmp_path):
    """Read text or bytes as a file whose name says nothing of its format."""

    def load(content):
        path = tmp_path / "input"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return list(read(path))

    return load


@pytest.fixture
def refusal(load):
    """The message that refuses some content."""

    def refusal(content):
        with pytest.raises(InputError, match=r"^input ") as caught:
            load(content)
        return str(caught.value)

    return refusal
