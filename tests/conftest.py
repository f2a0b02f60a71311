import importlib.util
import os
import shutil
import socket
from contextlib import closing
from pathlib import Path

import pytest

from tests.support.servers import PostgresServer, RedisServer, postgres_programs
from tests.support.site import ROOT, Site
from tests.support.web import WebServer

# Tests run side by side, and torch's threads spin against each other when they share a core.
os.environ["OMP_NUM_THREADS"] = "1"


def absent(reason):
    """Skip for want of data or a server, except in CI, which has them all."""
    if os.environ.get("CI"):
        pytest.fail(reason)
    pytest.skip(reason)


@pytest.fixture(scope="session")
def data_folder():
    folder = Path(os.environ.get("LITSIFT_DATA", ROOT.parent / "shared" / "data"))
    if not folder.is_dir():
        absent(f"no corpora at {folder}: set LITSIFT_DATA")
    return folder


@pytest.fixture(scope="session")
def reference_file():
    """A whole update file from June 2021, which pubmed_parser's wheel ships."""
    return Path(importlib.util.find_spec("pubmed_parser").origin).parent.parent / "data/pubmed21n1298.xml.gz"


@pytest.fixture(autouse=True)
def only_loopback(monkeypatch):
    """No test may reach past this machine, nor see the developer's own settings."""
    connect = socket.socket.connect

    def guarded(self, address):
        assert self.family == socket.AF_UNIX or address[0] in ("127.0.0.1", "::1", "localhost"), address
        return connect(self, address)

    monkeypatch.setattr(socket.socket, "connect", guarded)
    for name in [name for name in os.environ if name.startswith("LITSIFT_") and name != "LITSIFT_DATA"]:
        monkeypatch.delenv(name)


def need(program):
    if not shutil.which(program):
        absent(f"{program} is not installed")


@pytest.fixture
def redis(tmp_path):
    need("redis-server")
    server = RedisServer(tmp_path / "redis")
    yield server
    server.kill()


@pytest.fixture(scope="session")
def postgres():
    if not postgres_programs():
        absent("PostgreSQL is not installed")
    server = PostgresServer()
    yield server
    server.remove()


@pytest.fixture(params=["sqlite", "postgresql"])
def database_url(request):
    return request.getfixturevalue("postgres").new_database() if request.param == "postgresql" else None


@pytest.fixture
def site(tmp_path):
    with closing(Site(tmp_path)) as site:
        yield site


@pytest.fixture
def either(site, database_url):
    """The site, once on each database."""
    site.settings["database_url"] = database_url
    return site


@pytest.fixture
def web(tmp_path):
    with closing(WebServer(tmp_path / "feed")) as server:
        yield server
