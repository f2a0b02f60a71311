"""Breaks a running service again and again, then checks that nothing was lost or doubled.

    python -m tests.chaos --database postgresql --faults 200 --seed 1

Everything runs on loopback, in a temporary folder, with the keyword model.
"""

import argparse
import random
import shutil
import sqlite3
import subprocess
import tempfile
import time
from collections import Counter
from contextlib import ExitStack, closing, suppress
from pathlib import Path

import psutil
from sqlalchemy import select

from litsift.worker.ledger import tables
from litsift.worker.logs import configure_logs
from tests.support import history
from tests.support.servers import PostgresServer, RedisServer, free_port, kill_tree, postgres_programs, until
from tests.support.site import Site, stream

PMIDS = 400
RECORDS_PER_FILE = 60


class Service:
    """Redis, the database, two workers, and `serve` following a watched folder."""

    def __init__(self, folder, database, stack):
        self.folder, self.files = folder, []
        self.redis = RedisServer(folder / "redis")
        stack.callback(self.redis.kill)
        self.postgres = PostgresServer() if database == "postgresql" else None
        if self.postgres:
            stack.callback(self.postgres.remove)
        url = self.postgres and self.postgres.new_database()
        timing = {"lease_seconds": 3, "retry_seconds": 0.2, "poll_seconds": 0.5, "batch_records": 20}
        self.site = Site(folder / "site", database_url=url, redis_url=self.redis.url, **timing)
        stack.callback(self.site.close)
        self.site.extra_environment["KEYWORD_SECONDS"] = "0.3"  # So that kills land in the middle of work.
        self.feed = folder / "feed"
        self.feed.mkdir()
        self.site.run("sync", "--feed", self.feed)
        self.redis.snapshot(folder / "snapshot")
        self.start()

    def start(self):
        self.workers, self.serve = [self.start_worker(), self.start_worker()], self.start_serve()

    def start_worker(self):
        return self.site.start("worker", "--concurrency", 2)

    def start_serve(self):
        return self.site.start("serve", "--feed", self.feed, "--port", free_port())

    def add_file(self, chance):
        self.files.append([history.random_item(chance, PMIDS) for _ in range(RECORDS_PER_FILE)])
        history.write(self.feed, len(self.files), self.files[-1], md5=True)

    def kill_child(self, chance):
        child = chance.choice(until(psutil.Process(chance.choice(self.workers).pid).children))
        with suppress(psutil.NoSuchProcess):
            child.kill()

    def kill_worker(self, chance):
        kill_tree(self.workers.pop(chance.randrange(2)))
        self.workers.append(self.start_worker())

    def kill_serve(self, _):
        kill_tree(self.serve)
        self.serve = self.start_serve()

    def kill_redis(self, _):
        self.redis.kill()
        self.redis.snapshot(self.folder / "snapshot")
        self.redis.start()

    def restore_redis(self, _):
        self.redis.restore(self.folder / "snapshot")

    def flush_redis(self, _):
        self.redis.client.flushall()

    def kill_postgresql(self, _):
        self.postgres.kill()
        self.postgres.start()

    def back_up_ledger(self):
        """As the runbook says to, while the service runs."""
        if self.postgres:
            self._postgres("pg_dump", "--format=custom", "--file", self.folder / "backup")
        else:
            with closing(sqlite3.connect(self.site.settings["home"] / "ledger.sqlite")) as ledger:
                ledger.execute("VACUUM INTO ?", [str(self.folder / "backup")])

    def restore_ledger(self):
        self.site.close()
        if self.postgres:
            self._postgres("pg_restore", "--clean", "--single-transaction", self.folder / "backup")
        else:
            for path in self.site.settings["home"].glob("ledger.sqlite*"):
                path.unlink()
            shutil.copy(self.folder / "backup", self.site.settings["home"] / "ledger.sqlite")
        self.start()

    def settle(self, also):
        def settled():
            status = self.site.status()
            return status["files"]["done"] == len(self.files) and not status["pending"] and also(status)

        until(settled, 600, what=self.site.status)

    def _postgres(self, program, *arguments):
        url = self.site.settings["database_url"]
        subprocess.run([postgres_programs() / program, "--dbname", url, *arguments], check=True)


def state(site):
    with site.context.ledger.read() as connection:
        rows = [
            sorted(connection.execute(select(t)), key=lambda row: row[:2])
            for t in (tables.records, tables.contents)
        ]
    status = site.status()
    return rows, site.papers(), status["records"], status["deletions"]


def run(folder, *, database, faults, seed):
    chance, made, mid_work = random.Random(seed), Counter(), 0
    with ExitStack() as stack:
        service = Service(folder, database, stack)
        site, redis = service.site, service.redis
        kinds = [service.kill_child, service.kill_worker, service.kill_serve]
        kinds += [service.kill_redis, service.restore_redis, service.flush_redis]
        kinds += [service.kill_postgresql] if service.postgres else []
        order = [kinds[index % len(kinds)] for index in range(faults)]
        chance.shuffle(order)
        for index, fault in enumerate(order):
            service.add_file(chance)
            if index == faults // 2:
                service.back_up_ledger()
            # Waiting for progress keeps a slow machine from spending every fault on idle processes.
            until(
                lambda: leased(site) or site.status()["files"]["done"] == len(service.files), what=site.status
            )
            time.sleep(chance.uniform(0, 0.4))
            mid_work += bool(leased(site))
            assert all(process.poll() is None for process in [*service.workers, service.serve]), "one exited"
            fault(chance)
            made[fault.__name__] += 1
        service.settle(lambda _: len(stream(redis)) >= len(site.events()))

        clean = stack.enter_context(closing(Site(folder / "clean")))
        for number, items in enumerate(service.files, 1):
            clean.add(number, items)
        clean.drain()
        expected = history.oracle(service.files)
        assert state(site) == state(clean)
        assert stream(redis) == site.events()
        assert history.fold(stream(redis)) == site.listed() == expected
        before = stream(redis)

        service.restore_ledger()
        service.settle(lambda status: all(sink["stopped"] for sink in status["sinks"]))
        assert stream(redis) == before
        site.run("resume", "redis")
        service.add_file(chance)
        service.settle(lambda status: not any(sink["lag"] or sink["stopped"] for sink in status["sinks"]))
        clean.process(len(service.files), *service.files[-1])
        assert state(site) == state(clean)
        assert history.fold(stream(redis)) == history.oracle(service.files)
        return {"faults": dict(made), "with a task leased": mid_work, "files": faults, "events": len(before)}


def leased(site):
    with site.context.ledger.read() as connection:
        return connection.execute(select(tables.tasks.c.id).where(tables.tasks.c.owner.is_not(None))).all()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--database", choices=["sqlite", "postgresql"], default="sqlite")
    parser.add_argument("--faults", type=int, default=200)
    parser.add_argument("--seed", type=int, default=1)
    configure_logs(service=False)
    temporary = Path(tempfile.mkdtemp(prefix="litsift-chaos-"))
    print(f"If a check fails, the logs stay in {temporary}.")
    print("Nothing lost or doubled:", run(temporary, **vars(parser.parse_args())))
    shutil.rmtree(temporary)
