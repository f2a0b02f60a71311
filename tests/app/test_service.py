"""The Celery driver, through the command line."""

import json
import signal
from contextlib import closing

import httpx
import pytest
from prometheus_client.parser import text_string_to_metric_families
from sqlalchemy import event

from litsift.worker.celery_driver import Dispatcher
from litsift.worker.metrics import LedgerCollector
from tests.support import history
from tests.support.history import DULL, MUTANT, Paper
from tests.support.servers import answers, free_port, until
from tests.support.site import stream


def serve(site):
    url = f"http://127.0.0.1:{(port := free_port())}"
    process = site.start("serve", "--port", port)
    until(
        lambda: answers(lambda: httpx.get(f"{url}/healthz").raise_for_status(), httpx.HTTPError),
        what=site.log,
    )
    return process, url


def scrape(url):
    families = text_string_to_metric_families(httpx.get(f"{url}/metrics").text)
    return {(s.name, *s.labels.values()): s.value for family in families for s in family.samples}


def test_submitted_file_reaches_the_streams_once_though_two_serves_run(site, redis):
    redis.client.config_set("requirepass", "hunter2")
    site.settings |= {"redis_url": redis.url.replace("//", "//:hunter2@"), "batch_records": 7}
    site.settings["lease_seconds"] = 3000  # So that only messages can wake the workers.
    items = [Paper(pmid, MUTANT if pmid % 2 else DULL) for pmid in range(1, 41)]
    workers = [site.start("worker", "--queues", stage) for stage in ("ingest", "score")]
    serves, urls = zip(serve(site), serve(site), strict=True)
    assert "20 relevant" in site.run("submit", "--wait", site.write(1, items)).stderr
    until(lambda: len(stream(redis)) == 40 and not any(sink["lag"] for sink in site.status()["sinks"]))
    assert stream(redis) == site.events()
    assert site.listed() == history.oracle([items])

    metrics = scrape(urls[0])
    assert metrics["litsift_records_total", "relevant"] == metrics["litsift_flagged_total", "ppim"] == 20
    assert metrics["litsift_score_count", "ppi"] == 40
    assert metrics["litsift_workers", "ingest"] == metrics["litsift_workers", "score"] == 1
    assert metrics["litsift_stage_duration_seconds_count", "score"] == 6
    assert metrics["litsift_model_info", "keywords"] == 1
    assert "Choose another --port" in site.run("serve", "--port", httpx.URL(urls[0]).port, code=1).stderr

    stops = [signal.SIGTERM, signal.SIGTERM, signal.SIGTERM, signal.SIGINT]
    for process, stop in zip([*workers, *serves], stops, strict=True):
        process.send_signal(stop)
        assert process.wait(60) == 0
    assert site.status()["workers"] == []
    assert "hunter2" not in site.log()
    logged = site.log().replace("worker: Warm shutdown (MainProcess)", "").splitlines()  # Celery prints that.
    assert {json.loads(line)["level"] for line in logged if line} <= {"info", "warning"}


def test_work_goes_on_while_redis_is_down_and_its_events_follow(site, redis):
    site.settings |= {"redis_url": redis.url, "lease_seconds": 3}
    redis.kill()
    path = site.write(1, [Paper(1)])
    assert "safe in the ledger" in site.run("submit", path).stderr
    path.unlink()
    site.start("worker")
    serve(site)
    until(site.events, what=site.log)
    redis.start()
    assert [event["id"] for event in until(lambda: stream(redis), what=site.log)] == ["ppi:1:1"]


def test_messages_do_not_pile_up_while_workers_are_away(site, redis):
    site.reopen(redis_url=redis.url)
    site.add(1, [Paper(1)])
    with closing(Dispatcher(site.context)) as dispatch:
        for _ in range(5):
            dispatch()
    assert redis.client.llen("litsift.ingest") == 1


def test_scrape_reads_none_of_the_big_tables(site):
    site.process(1, Paper(1))
    statements = []
    event.listen(
        site.context.ledger.engine, "before_cursor_execute", lambda *call: statements.append(call[2:4])
    )
    list(LedgerCollector(site.context).collect())
    with site.context.ledger.read() as connection:
        queries = [(sql, values) for sql, values in statements if sql.startswith("SELECT")]
        steps = [
            row[-1]
            for sql, values in queries
            for row in connection.exec_driver_sql(f"EXPLAIN QUERY PLAN {sql}", values)
        ]
    big = {
        step for step in steps if step.split()[1] in ("records", "contents", "papers", "events", "batches")
    }
    assert big == {"SCAN contents USING INDEX ix_quarantined"}


@pytest.mark.parametrize("database_url", ["postgresql"], indirect=True)
def test_serve_reports_a_ledger_that_is_down_and_recovers(either, postgres):
    _, url = serve(either)
    postgres.kill()
    try:
        assert (httpx.get(f"{url}/healthz").status_code, scrape(url)) == (503, {("litsift_ledger_up",): 0})
    finally:
        postgres.start()
    assert scrape(url)["litsift_ledger_up",] == 1
