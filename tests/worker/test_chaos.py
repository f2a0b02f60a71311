import pytest

from tests import chaos
from tests.conftest import need


@pytest.mark.parametrize("database", ["sqlite", "postgresql"])
def test_service_loses_and_doubles_nothing_through_each_kind_of_fault(request, tmp_path, database):
    need("redis-server")
    if database == "postgresql":
        request.getfixturevalue("postgres")
    assert chaos.run(tmp_path, database=database, faults=14, seed=7)["events"] > 100
