"""The embedded driver, through the command line."""

import json
import random
import resource
import signal
import time

import psutil
import pytest

from tests.chaos import leased
from tests.support import history
from tests.support.history import BINDS, MUTANT, Gone, Paper
from tests.support.servers import alive, until


@pytest.fixture
def files(site):
    site.settings |= {"batch_records": 20, "processes": 2}
    chance = random.Random(3)
    files = [[history.random_item(chance, 300) for _ in range(200)] for _ in range(4)]
    for number, items in enumerate(files, 1):
        site.write(number, items)
    return files


def test_run_reports_counts_and_hits_and_again_publishes_nothing(site):
    path = site.write(1, [Paper(1, MUTANT), Paper(2, "Cattle."), Gone(3)])
    first = site.run("run", path)
    assert "2 records and 1 deletion: 1 " in first.stderr
    assert first.stdout.count(MUTANT) == 2
    again = site.run("run", "--json", path)
    assert (again.stdout, "nothing new" in again.stderr) == ("", True)
    assert [event["id"] for event in site.lines("events", "--json")] == ["ppi:1:1", "ppim:1:1"]
    assert [paper["pmid"] for paper in site.lines("list", "--topic", "ppim", "--json")] == ["1"]
    assert site.lines("status", "--json")[0]["pending"] == 0
    assert "1 relevant, 1 event" in site.run("status").stdout
    assert "ppim:1:1" in site.run("why", 1).stdout
    fates = [site.lines("why", pmid, "--json")[0]["status"] for pmid in (2, 3, 4)]
    assert fates == ["screened", "deleted", "never_seen"]
    assert "The topics are ppi, ppim" in site.run("list", "--topic", "nope", code=1).stderr


@pytest.mark.parametrize("command", ["run", "parse"])
def test_bad_files_are_named_give_nothing_and_stop_no_other(site, command):
    good = site.write(1, [Paper(1)])
    cut = history.xml(map(Paper, range(2, 3000)))[:-50]
    for name, content in {"cut.xml": cut, "empty.xml": b"", "page.xml": b"<html></html>"}.items():
        (good.parent / name).write_bytes(content)
    done = site.run(command, "--json", site.folder / "absent.xml", good.parent, code=1)
    assert [json.loads(line)["pmid"] for line in done.stdout.splitlines()] == ["1"]
    for message in ("absent.xml does not exist", "cut.xml ends early", "empty.xml is empty", "page.xml is"):
        assert message in done.stderr


def test_title_cannot_steer_the_terminal(site):
    (path := site.folder / "odd.jsonl").write_text(
        json.dumps({"pmid": 1, "title": f"{BINDS}\x1b[2J\n[red]x"})
    )
    for output in (site.run("run", path).stdout, site.run("list").stdout, site.run("why", 1).stdout):
        assert f"{BINDS} [2J [red]x" in output


def test_run_killed_again_and_again_ends_as_a_clean_run_does(site, files):
    site.extra_environment["KEYWORD_SECONDS"] = "1"
    chance = random.Random(5)
    for kill in range(5):
        held = leased(site) if kill else []
        process = site.start("run", site.folder / "in")
        if kill:
            until(lambda held=held: leased(site) not in ([], held))
        time.sleep(chance.uniform(0, 0.7))
        children = psutil.Process(process.pid).children()
        process.kill()
        until(lambda children=children: not any(map(alive, children)))
    assert site.status()["pending"]
    site.extra_environment.clear()
    printed = site.lines("run", "--json", site.folder / "in")
    assert history.fold(printed) == site.listed() == history.oracle(files)
    assert site.status()["records"] + site.status()["deletions"] == 800


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_run_stops_cleanly_on_a_signal(site, files, stop):
    site.extra_environment["KEYWORD_SECONDS"] = "5"
    process = site.start("run", site.folder / "in")
    until(lambda: leased(site))
    process.send_signal(stop)
    assert process.wait(60) == 130
    assert site.log() == "Stopped. Nothing is lost: the same command goes on from here.\n"


def test_full_disk_gives_a_clear_error_and_loses_nothing(site, files):
    site.run("status")

    def shrink_the_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (600_000, 600_000))

    assert "disk full?" in site.run("run", site.folder / "in", code=1, preexec_fn=shrink_the_disk).stderr
    assert history.fold(site.lines("run", "--json", site.folder / "in")) == history.oracle(files)


def test_record_that_kills_its_process_is_found_and_quarantined(site):
    path = site.write(1, [Paper(1), Paper(2, f"{BINDS} lethal")])
    assert "quarantine list" in site.run("run", path, code=1).stderr
    assert set(site.listed()) == {("ppi", "1")}
    assert [row["pmid"] for row in site.lines("quarantine", "list", "--json")] == ["2"]
    assert "1 record and 0 files queued" in site.run("quarantine", "retry", 2).stderr


def test_sync_starts_from_now_delivers_to_configured_sinks_and_fails_on_a_gap(site, web):
    site.reopen('[sinks.files]\ntype = "jsonl"\nfolder = "out"')
    for number in (1, 2):
        history.write(web.root / "updatefiles", number, [Paper(number)], md5=True)
    assert "from now" in site.run("sync", "--feed", web.url).stderr
    assert [event["pmid"] for event in site.lines("sync", "--feed", web.url, "--latest", 1, "--json")] == [
        "2"
    ]
    assert json.loads((site.folder / "home/out/ppi.jsonl").read_text())["pmid"] == "2"
    assert "ppi.replay-" in site.run("replay", "files", "--topic", "ppi", "--from", 1).stdout

    history.write(web.root / "updatefiles", 4, [Paper(4)], md5=True)
    assert "lacks 1 file: pubmed26n0003" in site.run("sync", "--feed", web.url, code=1).stderr
    site.run("accept-gaps")
    site.run("backfill", "--feed", web.url, code=2)
    site.run("backfill", "--feed", web.url, "--no-sinks")
    assert [(e["pmid"], e["backfill"]) for e in site.lines("sync", "--feed", web.url, "--json")] == [
        ("1", True)
    ]


@pytest.mark.parametrize(
    ("setting", "value", "message"),
    [
        ("device", "tpu", "LITSIFT_DEVICE"),
        ("database_url", "mysql://me:hunter2@127.0.0.1/x", "LITSIFT_DATABASE_URL must read"),
        ("database_url", "postgresql://me:hunter2@127.0.0.1:1/x", "The ledger cannot be used"),
        ("bundle", "/nowhere", "is not a bundle"),
    ],
)
def test_bad_setting_names_the_cause_and_no_password(site, setting, value, message):
    site.settings[setting] = value
    error = site.run("status", code=1).stderr
    assert message in error
    assert "hunter2" not in error
