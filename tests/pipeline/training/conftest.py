import json
import lzma
import shutil
import tarfile
import zipfile

import pytest

from litsift.pipeline.training.corpora import Corpora


def shorten(row):
    return row | {"abstract": row["abstract"][:300]}


@pytest.fixture(scope="session")
def small_data(data_folder, tmp_path_factory):
    """A few records of each corpus, laid out as the whole folder is."""
    whole, folder = Corpora(data_folder), tmp_path_factory.mktemp("data")
    for part in ("background", "entities", "mesh", "methods", "triage"):
        (folder / part).mkdir()
    uncut = [
        "test-pmids.txt",
        "entities/Homo_sapiens.gene_info.gz",
        "methods/psi-mi.obo.xz",
        "methods/pmid-methods.tsv.xz",
    ]
    for name in uncut:
        shutil.copyfile(data_folder / name, folder / name)
    for path in data_folder.glob("methods/*.tar.xz"):
        with (
            tarfile.open(path) as source,
            tarfile.open(folder / "methods" / path.name, "w:xz", preset=0) as target,
        ):
            for member in [member for member in source if member.isfile()][:6]:
                target.addfile(member, source.extractfile(member))
    for path in data_folder.glob("*/*.xz"):
        name = str(path.relative_to(data_folder))
        if name.endswith(".tar.xz") or name in uncut:
            continue
        lines = whole.lines(name)
        if name.endswith(".jsonl.xz"):
            count = 400 if "act-dev" in name else 80
            lines = [json.dumps(shorten(json.loads(line))) for line in lines[:: len(lines) // count]]
        (folder / name).write_bytes(
            lzma.compress("\n".join(lines[: 500 if "jsonl" in name else 150]).encode(), preset=0)
        )
    name = "triage/bc6pm-json.zip"
    with zipfile.ZipFile(data_folder / name) as source, zipfile.ZipFile(folder / name, "w") as target:
        for member in (member for member in source.namelist() if "Triage" in member):
            documents = json.loads(source.read(member))["documents"][::20]
            for passage in (passage for document in documents for passage in document["passages"]):
                passage["text"] = passage["text"][:200]
            target.writestr(member, json.dumps({"documents": documents}))
    return folder
