"""Real servers, started on loopback."""

import os
import shutil
import socket
import subprocess
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import psutil
import psycopg
import redis


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def until(condition, seconds=90, what=None):
    """The condition's first true value. The limit only ends a hang: nothing is timed by it."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, f"gave up waiting for {what() if what else condition}"
        time.sleep(0.05)
    return value


def kill_tree(process):
    """kill -9 a process that we started, and all that it started."""
    family = []
    with suppress(psutil.NoSuchProcess):
        if process.poll() is None:
            head = psutil.Process(process.pid)
            head.suspend()
            family = [head, *head.children(recursive=True)]
    for member in family:
        with suppress(psutil.NoSuchProcess):
            member.kill()
    process.wait()
    until(lambda: not any(map(alive, family)))


def alive(process):
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def answers(ask, errors):
    try:
        ask()
    except errors:
        return False
    return True


class RedisServer:
    def __init__(self, folder):
        self.folder, self.port = folder, free_port()
        self.url = f"redis://127.0.0.1:{self.port}/0"
        self.client = redis.Redis.from_url(self.url, decode_responses=True)
        self.start()

    def start(self):
        self.folder.mkdir(exist_ok=True)
        options = ["--bind", "127.0.0.1", "--port", str(self.port), "--appendonly", "yes", "--save", ""]
        self.process = subprocess.Popen(
            ["redis-server", *options], cwd=self.folder, stdout=subprocess.DEVNULL
        )
        until(lambda: answers(self.client.ping, redis.RedisError))

    def kill(self):
        self.client.close()
        kill_tree(self.process)

    def snapshot(self, to):
        shutil.rmtree(to, ignore_errors=True)
        shutil.copytree(self.folder, to)

    def restore(self, snapshot):
        self.kill()
        shutil.rmtree(self.folder)
        shutil.copytree(snapshot, self.folder)
        self.start()


def postgres_programs():
    found = [shutil.which("initdb"), *sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"), reverse=True)]
    return next((Path(path).resolve().parent for path in found if path), None)


class PostgresServer:
    def __init__(self):
        self.folder, self.port, self.count = Path(tempfile.mkdtemp()), free_port(), 0
        # PostgreSQL refuses to run as root.
        self._options = {"user": "nobody" if os.geteuid() == 0 else None, "cwd": self.folder}
        self._options |= {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        if self._options["user"]:
            shutil.chown(self.folder, "nobody")
        setup = ["-D", "data", "-U", "litsift", "-A", "trust", "-E", "UTF8", "--no-sync"]
        subprocess.run([postgres_programs() / "initdb", *setup], check=True, **self._options)
        self.start()

    def start(self):
        options = ["-D", "data", "-h", "127.0.0.1", "-p", str(self.port), "-k", ""]
        self.process = subprocess.Popen([postgres_programs() / "postgres", *options], **self._options)
        until(lambda: answers(lambda: self.execute("SELECT 1"), psycopg.OperationalError))

    def kill(self):
        kill_tree(self.process)

    def remove(self):
        self.process.send_signal(3)  # SIGQUIT: at once, yet it frees its shared memory.
        self.process.wait()
        shutil.rmtree(self.folder)

    def url(self, database):
        return f"postgresql://litsift@127.0.0.1:{self.port}/{database}"

    def execute(self, statement):
        with psycopg.connect(self.url("postgres"), autocommit=True) as connection:
            connection.execute(statement)

    def new_database(self):
        self.count += 1
        self.execute(f"CREATE DATABASE ledger{self.count}")
        return self.url(f"ledger{self.count}")
