"""Derives the table of gene names from NCBI Gene."""

import csv
import gzip
from collections import defaultdict
from pathlib import Path

from litsift.pipeline.entities.genes import Gene, key, save_genes

_KINDS = ("protein-coding", "ncRNA")


def build_genes(gene_info: Path, path: Path) -> None:
    """A name of several genes is left out, unless it is the official symbol of one."""
    symbols: dict[int, set[int]] = defaultdict(set)
    others: dict[int, set[int]] = defaultdict(set)
    with gzip.open(gene_info, "rt", encoding="utf-8", newline="") as file:
        for row in csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE):
            if (
                row["#tax_id"] == "9606"
                and row["type_of_gene"] in _KINDS
                and not row["Symbol"].startswith("LOC")
            ):
                # HGNC's symbol: NCBI's COX2 is MT-CO2, which papers do not mean by COX-2.
                symbol = row["Symbol_from_nomenclature_authority"].strip("-") or row["Symbol"]
                symbols[key(symbol)].add(gene := int(row["GeneID"]))
                names = "|".join(
                    row[column] for column in ("Symbol", "Synonyms", "description", "Other_designations")
                )
                for name in names.split("|"):
                    if len(name) > 1:
                        others[key(name)].add(gene)
    named = {**others, **symbols}
    save_genes({name: Gene(min(ids), name in symbols) for name, ids in named.items() if len(ids) == 1}, path)
