import os
import time
from contextlib import closing

import pytest

from litsift.pipeline.errors import InputError, LitsiftError
from litsift.worker.feed import plan
from litsift.worker.feed.follower import Follower
from litsift.worker.feed.sources import open_source
from litsift.worker.intake import hand_in
from litsift.worker.stages import work
from tests.support.history import BINDS_MORE, DULL, Paper, write, xml

SECOND = "/updatefiles/pubmed26n0002.xml.gz"


class Feed:
    def __init__(self, site, address):
        self.site, self.address, self.root = site, address, site.folder / "feed"
        (self.root / "updatefiles").mkdir(parents=True)

    def update(self, number, *items, year=26, md5=True):
        return write(self.root / "updatefiles", number, items, year=year, md5=md5)

    def baseline(self, number, *items, year=26):
        return write(self.root / "baseline", number, items, year=year, md5=True)

    def sync(self, *, latest=0, process=True):
        with closing(open_source(self.address)) as source:
            follower = Follower(self.site.context, source)
            follower.poll(latest=latest)
            while follower.advance() or (
                process and any(work(self.site.context, s) for s in ("ingest", "score"))
            ):
                pass
        return sorted(int(pmid) for _, pmid in self.site.listed())

    def backfill(self, audience):
        with closing(open_source(self.address)) as source, self.site.context.ledger.write() as connection:
            return plan.want_backfill(connection, source.list(), audience)

    def state(self):
        return self.site.status()["feed"]


@pytest.fixture(params=["url", "folder"])
def feed(request, site, web):
    return Feed(site, web.url if request.param == "url" else str(web.root))


@pytest.fixture
def mirror(site, web):
    feed = Feed(site, web.url)
    feed.update(1, Paper(1))
    feed.sync()
    feed.update(2, Paper(2))
    return feed


@pytest.fixture
def new_year(either):
    """A ledger with PMIDs 1 to 3, and the first of the two files of the next baseline."""
    feed = Feed(either, str(either.folder / "feed"))
    feed.update(9, Paper(1), Paper(2), Paper(3))
    feed.sync(latest=1)
    feed.baseline(1, Paper(1), *map(Paper, range(100, 120)), year=27)
    return feed


def test_new_user_starts_from_now_and_downloads_are_cleaned_up(feed):
    feed.baseline(1, Paper(1))
    feed.update(2, Paper(2))
    assert feed.sync() == []
    feed.update(3, Paper(3))
    assert feed.sync() == feed.sync() == [3]
    assert len(feed.site.events()) == 1
    assert list(feed.site.context.settings.spool_folder.iterdir()) == []


def test_latest_takes_the_newest_files_also_after_a_first_sync(feed):
    for number in (1, 2, 3):
        feed.update(number, Paper(number))
    assert feed.sync(latest=1) == [3]
    assert feed.sync(latest=2) == [2, 3]


def test_gap_is_reported_blocks_nothing_and_is_filled(feed):
    feed.update(1, Paper(1))
    feed.sync()
    feed.update(3, Paper(3))
    assert (feed.sync(), feed.state()["missing"]) == ([3], ["pubmed26n0002.xml.gz"])
    feed.update(2, Paper(2))
    assert (feed.sync(), feed.state()["missing"]) == ([2, 3], [])


def test_republished_file_is_taken_again_however_old(feed):
    for number in range(1, 9):
        feed.update(number, Paper(number))
    feed.sync(latest=8)
    feed.update(1, Paper(1, DULL), Paper(99))
    assert feed.sync() == [*range(2, 9), 99]


def test_unchanged_file_is_not_downloaded_twice(mirror, web):
    mirror.sync()
    os.utime(web.root / SECOND[1:], (1, 1))
    mirror.sync()
    assert web.requests.count(SECOND) == 1


@pytest.mark.parametrize("md5", [True, False])
def test_half_copied_file_waits_until_it_is_whole(site, md5):
    feed = Feed(site, str(site.folder / "feed"))
    feed.sync()
    path = feed.update(1, Paper(1), md5=md5)
    whole = path.read_bytes()
    path.write_bytes(whole[:-9])
    assert feed.sync() == []
    assert "half copied" in feed.state()["file_errors"][0]
    assert site.status()["files"]["failed"] == 0
    path.write_bytes(whole)
    assert (feed.sync(), feed.state()["file_errors"]) == ([1], [])


def test_server_file_waits_for_its_checksum(mirror):
    mirror.update(3, Paper(3), md5=False)
    assert mirror.sync() == [2]
    mirror.update(3, Paper(3))
    assert mirror.sync() == [2, 3]


@pytest.mark.parametrize("path", ["/updatefiles/", SECOND, f"{SECOND}.md5"])
@pytest.mark.parametrize("fault", [503, "cut", "page"])
def test_passing_fault_is_retried(mirror, web, path, fault):
    web.faults[path] = [fault] * 2
    assert mirror.sync() == [2]
    assert web.faults[path] == []


def test_download_that_does_not_match_its_checksum_is_not_taken(mirror, web):
    web.faults[SECOND] = ["corrupt"] * 4
    assert (mirror.sync(), mirror.state()["file_errors"]) == (
        [],
        ["pubmed26n0002.xml.gz does not match its .md5."],
    )


def test_retry_after_is_obeyed(mirror, web, monkeypatch):
    waits = []
    monkeypatch.setattr(time, "sleep", waits.append)
    web.faults[SECOND] = [429, 503, 503]
    assert mirror.sync() == [2]
    assert [wait for wait in waits if wait] == [1, 0.02, 0.04]


def test_lasting_fault_is_reported_leaves_no_partial_file_and_stops_no_other(mirror, web):
    mirror.update(3, Paper(3))
    web.faults[SECOND] = ["cut"] * 4
    assert mirror.sync() == [3]
    assert "could not be fetched" in mirror.state()["file_errors"][0]
    assert list(mirror.site.context.settings.spool_folder.iterdir()) == []
    assert mirror.sync() == [2, 3]


@pytest.mark.parametrize("fault", ["page", 404])
def test_error_at_the_first_poll_is_not_taken_for_an_empty_feed(site, web, fault):
    feed = Feed(site, web.url)
    feed.update(1, Paper(1))
    web.faults["/updatefiles/"] = [fault] * 4
    with pytest.raises(LitsiftError):
        feed.sync()
    assert feed.state()["error"]
    assert (feed.sync(), feed.state()["error"]) == ([], None)


def test_password_of_a_mirror_is_in_no_message(site, web):
    feed = Feed(site, web.url.replace("//", "//me:hunter2@"))
    web.faults["/updatefiles/"] = [503] * 4
    with pytest.raises(LitsiftError, match="503") as raised:
        feed.sync()
    assert "hunter2" not in f"{raised.value} {feed.state()}"


def test_new_baseline_causes_no_flood_but_updates_what_is_known(new_year):
    new_year.baseline(2, Paper(2, BINDS_MORE), Paper(3), year=27)
    assert new_year.sync() == [1, 2, 3]
    assert [event["id"] for event in new_year.site.events()[3:]] == ["ppi:2:2"]


def test_missing_pmid_is_withdrawn_only_once_the_baseline_is_complete(new_year):
    assert new_year.sync() == [1, 2, 3]
    new_year.update(3, Paper(4), year=27)
    assert (new_year.sync(), new_year.state()["missing"]) == ([1, 2, 3, 4], ["pubmed27n0002.xml.gz"])
    new_year.baseline(2, Paper(2), year=27)
    assert (new_year.sync(), new_year.state()["missing"]) == ([1, 2, 4], [])
    assert new_year.site.events()[-1]["reason"] == "deleted"


def test_baseline_is_not_known_to_be_complete_before_its_first_update(new_year):
    new_year.baseline(2, Paper(2), year=27)
    assert new_year.sync() == [1, 2, 3]


def test_paper_that_came_after_its_baseline_file_had_passed_is_not_withdrawn(new_year):
    new_year.sync()
    new_year.update(10, Paper(100))
    new_year.sync()
    new_year.baseline(2, Paper(2), Paper(3), year=27)
    new_year.update(3, year=27)
    assert new_year.sync() == [1, 2, 3, 100]


def test_baseline_in_a_flat_folder_is_refused_rather_than_published(site):
    feed = Feed(site, str(site.folder / "feed/updatefiles"))
    feed.update(9, Paper(1))
    assert feed.sync(latest=1) == [1]
    feed.update(1, Paper(2), year=27)
    with pytest.raises(LitsiftError, match="baseline/ and updatefiles/"):
        feed.sync()


def test_backfill_runs_behind_the_daily_files_and_marks_its_events(feed):
    feed.baseline(1, Paper(1))
    feed.update(2, Paper(2))
    assert (feed.backfill(["archive"]), feed.backfill(["archive"])) == (2, 0)
    feed.update(3, Paper(3))
    feed.sync()
    assert [(e["pmid"], e["backfill"]) for e in feed.site.events()] == [
        ("3", False),
        ("1", True),
        ("2", True),
    ]


def test_downloads_wait_for_room(site):
    site.reopen(files_in_flight=2)
    feed = Feed(site, str(site.folder / "feed"))
    for number in range(1, 6):
        feed.update(number, Paper(number))
    feed.sync(latest=5, process=False)
    assert (site.status()["files"]["queued"], site.status()["pending"]) == (2, 5)


def test_lost_download_is_fetched_again(mirror):
    mirror.sync(process=False)
    for path in mirror.site.context.settings.spool_folder.iterdir():
        path.unlink()
    assert mirror.sync() == [2]


def test_ledger_that_follows_a_feed_refuses_an_unnamed_file_without_publish(mirror):
    (path := mirror.site.folder / "mine.xml").write_bytes(xml([Paper(7)]))
    with pytest.raises(InputError, match=r"litsift score.*--publish"):
        hand_in(mirror.site.context, path, copy=False, publish=False)
    assert hand_in(mirror.site.context, path, copy=False, publish=True).state == "queued"
