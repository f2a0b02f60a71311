"""`litsift train methods` and `litsift evaluate methods`."""

from itertools import groupby
from pathlib import Path
from typing import Annotated, Literal

import typer

from litsift.cli.evaluation import evaluate
from litsift.cli.options import Json
from litsift.cli.output import print_json, print_table, say
from litsift.cli.training import Data, Seed, open_workshop, train

Extra = Annotated[
    list[Path] | None,
    typer.Argument(
        metavar="[PATH...]",
        help="Your own full texts, labelled by PSIMI infons or by a .tsv of PMIDs and PSI-MI ids.",
    ),
]
_COLUMNS = {
    "precision": ("exact_micro", "precision"),
    "recall": ("exact_micro", "recall"),
    "micro-F1": ("exact_micro", "f1"),
    "macro-F1": ("exact_macro", "f1"),
    "by method": ("exact_by_method", "f1"),
    "ontology micro-F1": ("ontology_micro", "f1"),
    "ontology macro-F1": ("ontology_macro", "f1"),
}


@train.command("methods")
def train_model(
    data: Data,
    out: Annotated[Path, typer.Option(file_okay=False, help="A new folder for the bundle.")],
    paths: Extra = None,
    seed: Seed = 1,
) -> None:
    """Train the detector of interaction methods, into a copy of the bundle in use."""
    workshop = open_workshop(data, _bundle_folder(), seed)
    from litsift.pipeline.training.methods import retrain_bundle

    print_json([{"model": retrain_bundle(workshop, out, paths or ()).model}])
    say(f"To use it, set LITSIFT_BUNDLE={out.absolute()}")


@evaluate.command("methods")
def evaluate_systems(
    data: Data,
    paths: Extra = None,
    on: Annotated[
        Literal["test", "training", "full-texts"] | None,
        typer.Option(help="The test abstracts, the training abstracts or the full texts; by default, all."),
    ] = None,
    work: Annotated[
        Path | None, typer.Option(exists=True, file_okay=False, help="Tag with this folder's taggers.")
    ] = None,
    seed: Seed = 1,
    as_json: Json = False,
) -> None:
    """Train and measure Wang's systems for interaction methods, the shipped one and two baselines."""
    workshop = open_workshop(data, work or _bundle_folder(), seed)
    from litsift.pipeline.evaluation.methods import MethodTrial
    from litsift.pipeline.training.methods import MethodTraining

    trial = MethodTrial(MethodTraining(workshop, paths or ()))
    parts = {
        "training": trial.training_abstracts,
        "test": trial.test_abstracts,
        "full-texts": trial.full_texts,
    }
    reports = (report for name, part in parts.items() if on in (None, name) for report in part())
    if as_json:
        print_json(reports)
        return
    for (papers, count), group in groupby(reports, lambda report: (report["papers"], report["count"])):
        rows = (
            [r["system"], *(f"{100 * r[kind][name]:.1f}" for kind, name in _COLUMNS.values())] for r in group
        )
        print_table(("%", *_COLUMNS), rows, title=f"{count:,} {papers}")
    say("These are not the papers of BioCreative III: no figure is comparable with Wang's 57.96.")


def _bundle_folder() -> Path:
    from litsift.pipeline.bundle import Bundle
    from litsift.worker.settings import Settings

    return Bundle.open(Settings.load().bundle).folder
