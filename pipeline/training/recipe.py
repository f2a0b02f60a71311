"""The shipped bundle's recipe, from a work folder's parts to a finished bundle."""

from collections.abc import Mapping, Sequence

import numpy as np

from litsift.pipeline.bundle import MemberKind
from litsift.pipeline.models import members as member_files
from litsift.pipeline.models.ensemble import Logits, Reading
from litsift.pipeline.training.stacking import Judged
from litsift.pipeline.training.workshop import Workshop
from litsift.schemas.records import Record

Members = Mapping[str, MemberKind]


def read(workshop: Workshop, members: Members, records: Sequence[Record]) -> Logits:
    """Trained members' logits."""
    load = member_files.load_member
    loaded = {name: load(workshop.folder, name, kind, workshop.annotator) for name, kind in members.items()}
    return Reading.of(workshop.annotate(records), loaded).logits


def judge(workshop: Workshop, members: Members) -> dict[str, Judged]:
    """Trained members' logits for each held-out set."""
    return {
        name: Judged(read(workshop, members, records), np.array([bool(record.label) for record in records]))
        for name, records in vars(workshop.split.held_out).items()
    }
