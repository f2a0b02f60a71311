import json

import jsonschema

from litsift.schemas.events import json_schema
from tests.support.history import Gone, Paper
from tests.support.site import ROOT

SCHEMA = json.loads((ROOT / "schemas/event.schema.json").read_text())


def test_committed_schema_is_the_generated_one():
    assert json.loads(json_schema()) == SCHEMA, "run: make schema"


def test_published_events_follow_the_schema_and_have_no_other_fields(site):
    site.process(1, Paper(1))
    site.process(2, Gone(1))
    relevant, withdrawn = site.events()
    for event in (relevant, withdrawn):
        jsonschema.validate(event, SCHEMA)
        assert set(event) == set(SCHEMA["required"])
    assert (relevant["schema"], relevant["source"], withdrawn["title"]) == (
        1,
        "pubmed26n0001.xml.gz",
        relevant["title"],
    )
