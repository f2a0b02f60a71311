import pytest
import torch

from litsift.pipeline.bundle import SHIPPED
from litsift.pipeline.entities.annotator import Annotator


@pytest.fixture(scope="session")
def annotator():
    return Annotator.load(SHIPPED, torch.device("cpu"))
