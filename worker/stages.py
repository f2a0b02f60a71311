"""The two stages. Both drivers call `work` and nothing else."""

import threading
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import asdict
from typing import cast

import structlog
from sqlalchemy.exc import DBAPIError

from litsift.pipeline.chunking import chunks
from litsift.pipeline.errors import InputError, LitsiftError
from litsift.pipeline.readers import read
from litsift.schemas.records import Record
from litsift.worker import spool
from litsift.worker.context import Context
from litsift.worker.ledger import commits, tasks
from litsift.worker.ledger.arrivals import Arrival
from litsift.worker.ledger.positions import RECORDS_PER_FILE, position
from litsift.worker.ledger.records import Result, Results
from litsift.worker.ledger.tasks import Lease, LeaseLostError, Stage
from litsift.worker.logs import describe

log = structlog.get_logger()
SPLIT_AFTER_DEATHS = 2
GIVE_UP_AFTER_DEATHS = 8
_CANARY = Record(pmid="1", title="One protein binds another.", abstract="Any working model can score this.")


def work(context: Context, stage: Stage) -> bool:
    """Do the most urgent task of a stage. False if there is none."""
    settings = context.settings
    with context.ledger.read() as connection:
        if not tasks.claimable(connection, stage, settings.files_in_flight):
            return False
    # Loaded before the claim, so that a process which dies of loading casts no blame on a record.
    _ = context.screen if stage == "ingest" else context.triage
    with context.ledger.write() as connection:
        lease = tasks.claim(
            connection,
            stage,
            context.owner,
            seconds=settings.lease_seconds,
            files_in_flight=settings.files_in_flight,
        )
    if lease is None:
        return False
    with _holding(context, lease):
        (ingest if stage == "ingest" else score)(context, lease)
    return True


def ingest(context: Context, lease: Lease) -> None:
    """Read and screen one file into batches, which are held until its end is reached."""
    ledger, file, began = context.ledger, lease.file, time.monotonic()
    counts: Counter[str] = Counter()
    try:
        if lease.deaths >= GIVE_UP_AFTER_DEATHS:
            raise InputError(
                f"{file.name}: {lease.deaths} workers in a row died reading it. Check their memory."
            )
        items = enumerate(read(spool.locate(context.settings, file), name=file.name))
        for chunk in chunks(items, context.settings.batch_records):
            if chunk[-1][0] >= RECORDS_PER_FILE:
                raise InputError(f"{file.name} has more than {RECORDS_PER_FILE:,} records. Split it.")
            records = [item for _, item in chunk if isinstance(item, Record)]
            set_aside = iter(context.screen.set_aside(records))
            arrivals = [
                Arrival.of_record(item, position(file.rank, ordinal), passes=next(set_aside) is None)
                if isinstance(item, Record)
                else Arrival.of_deletion(item, position(file.rank, ordinal))
                for ordinal, item in chunk
            ]
            counts.update(records=len(records), deletions=len(chunk) - len(records))
            with ledger.write() as connection:
                tasks.renew(connection, lease, context.settings.lease_seconds)
                tasks.add_batch(connection, file.id, arrivals, held=True)
    except InputError as error:
        with ledger.write() as connection:
            commits.fail_file(connection, lease, describe(error))
        log.info("file failed", file=file.name, error=describe(error))
        return
    with ledger.write() as connection:
        commits.commit_file(connection, lease, counts, time.monotonic() - began)
    spool.discard(context.settings, file.path)
    log.info("file read", file=file.name, **counts)


def score(context: Context, lease: Lease) -> None:
    """Score the candidates of one batch whose text is new, and commit it with its events."""
    began = time.monotonic()
    with context.ledger.read() as connection:
        arrivals = tasks.batch(connection, lease)
    results: Results = {}
    while True:
        with context.ledger.write() as connection:
            unscored = commits.commit_batch(connection, lease, arrivals, results, time.monotonic() - began)
            if len(unscored) > 1 and lease.deaths >= SPLIT_AFTER_DEATHS:
                commits.split_batch(connection, lease, arrivals, unscored[::2])
                return
        if not unscored:
            log.info("batch scored", file=lease.file.name, records=len(arrivals), scored=len(results))
            return
        if lease.deaths >= GIVE_UP_AFTER_DEATHS:
            results = {
                **results,
                unscored[0].position: f"{lease.deaths} workers in a row died scoring it alone.",
            }
        else:
            results = {**results, **_assess(context, unscored)}


def _assess(context: Context, arrivals: Sequence[Arrival]) -> Results:
    """Halve a batch that fails, as for want of memory, until the record at fault fails alone."""
    try:
        assessments = context.triage.assess([arrival.record() for arrival in arrivals])
    except Exception as error:  # noqa: BLE001  Whatever one record causes must not stop the others.
        failure = describe(error)
    else:
        thresholds = context.config.thresholds(context.bundle)
        return {
            arrival.position: cast(
                Result,
                asdict(each) | {"model": context.bundle.model, "relevant": each.topics_above(thresholds)},
            )
            for arrival, each in zip(arrivals, assessments, strict=True)
        }
    # Outside the handler, whose traceback would keep the failed batch's tensors alive.
    if half := len(arrivals) // 2:
        return {**_assess(context, arrivals[:half]), **_assess(context, arrivals[half:])}
    try:
        context.triage.assess([_CANARY])
    except Exception as error:
        raise LitsiftError(f"The model fails on any record ({describe(error)}). The work is kept.") from error
    log.warning("record quarantined", pmid=str(arrivals[0].pmid), error=failure)
    return {arrivals[0].position: failure}


@contextmanager
def _holding(context: Context, lease: Lease) -> Iterator[None]:
    """Keep a lease alive, and hand the task back if anything but its records stops the work."""
    settings, done = context.settings, threading.Event()

    def renew() -> None:
        while not done.wait(settings.lease_seconds / 3):
            with suppress(DBAPIError, LeaseLostError), context.ledger.write() as connection:
                tasks.renew(connection, lease, settings.lease_seconds)

    threading.Thread(target=renew, daemon=True).start()
    try:
        yield
    except LeaseLostError:
        log.warning("lease lost; another worker has the task", file=lease.file.name)
    except Exception as error:
        with suppress(DBAPIError, LeaseLostError), context.ledger.write() as connection:
            tasks.release(connection, lease, delay=settings.retry_seconds, error=describe(error))
        raise
    finally:
        done.set()
