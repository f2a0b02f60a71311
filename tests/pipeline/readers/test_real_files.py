from collections import Counter

from litsift.pipeline.readers import expand, read, to_json
from litsift.schemas.records import Record


def test_reference_file_is_accounted_for(reference_file):
    items = list(read(reference_file))
    records = [item for item in items if isinstance(item, Record)]
    assert (len(records), len(items) - len(records)) == (20_788, 20)
    assert sum(bool(record.abstract) for record in records) == 18_445
    assert sum(bool(record.mesh) for record in records) == 335
    assert sorted(record.version for record in records if record.pmid == "30271887") == [1, 2, 3, 4]


def test_files_of_every_year_give_whole_records_that_survive_json_lines(data_folder, load):
    items = [item for path in expand([data_folder / "nlm"]) for item in read(path)]
    records = [item for item in items if isinstance(item, Record)]
    assert all(record.title and record.year and record.entered and record.journal for record in records)
    assert {record.retraction for record in records} == {None, "retracted", "notice"}
    assert load("\n".join(map(to_json, items))) == items


def test_benchmark_labels_are_read(data_folder):
    records = read(data_folder / "triage/bc3-act-train.jsonl.xz")
    assert Counter(record.label for record in records) == {True: 1140, False: 1140}
