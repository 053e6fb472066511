"""The Celery task: claim a run, watch over its child process, and store what comes of it."""

import logging
import traceback
from functools import partial

from django.db import InterfaceError, OperationalError, connection
from django.db.models import F

from dashboard import records
from dashboard.accounts import quotas
from dashboard.celery import app
from dashboard.library import store
from dashboard.runs import lifecycle
from dashboard.runs.children import pool
from dashboard.runs.models import Run, State
from dashboard.runs.protocol import Broke, Died, Finished, Progress, Recall, Refused, Reply, Task
from dashboard.runs.watching import watch
from scheduler.model.errors import InputError

log = logging.getLogger(__name__)

OUT_OF_REACH = (InterfaceError, OperationalError)


# This process's runs, for which the worker also answers while their files are read and written.
under_way: list[Run] = []


@app.task(name=lifecycle.TASK)
def take_turn(run_id: str) -> None:
    """Each message lets one run go: the one whose turn it is, which need not be the one that it names."""
    execute(None)


def execute(run_id: str | None) -> None:
    try:
        if pool.closing.is_set():
            return
        if not (run := lifecycle.claim(run_id) if run_id else lifecycle.claim_next()):
            return
        run_id = run.pk
        _carry_out(run)
    except OUT_OF_REACH as error:
        which = f"Run {run_id}" if run_id else "The next run"
        log.warning("%s will be taken up again, as the database cannot be used: %s", which, error)
        connection.close()
    lifecycle.moved_on.send_robust(None)


def _carry_out(run: Run) -> None:
    log.info("Run %s started, attempt %d", run.pk, run.attempt)
    under_way.append(run)
    try:
        task = _task(run)
        with pool.child() as child:
            child.start(task)
            outcome = watch(child, partial(_still_ours, run))
        _conclude(run, outcome)
    except OUT_OF_REACH:
        raise
    except records.Damaged as damage:
        _conclude(run, Broke(str(damage), ""))
    except InputError as error:
        _conclude(run, Refused(f"Its result was not kept: {error}."))
    except OSError as error:
        cause = error.strerror or type(error).__name__
        _conclude(run, Broke(f"Its files could not be read or written: {cause}.", traceback.format_exc()))
    except Exception:
        _conclude(
            run, Broke("The worker met a fault of its own; its log has the details.", traceback.format_exc())
        )
    finally:
        under_way.remove(run)


def _task(run: Run) -> Task | Recall:
    others = (run.site, run.tariff, run.telemetry)
    site, tariff, telemetry = (version.model_json() if version else None for version in others)
    if run.recorded:
        log = store.log(run.workload)
        workload = None if log and site else run.workload.model_json()
        return Recall(log.parquet if log else None, workload, site, telemetry)
    return Task(run.workload.model_json(), site, run.nodes, tariff, run.policy, run.overrides)


def _still_ours(run: Run, progress: Progress | None) -> bool:
    """A long simulation is not thrown away because the database is restarting."""
    try:
        return lifecycle.beat(run, *(progress or (0, run.jobs_total)))
    except OUT_OF_REACH:
        connection.close()
        return True


def _conclude(run: Run, outcome: Reply | None) -> None:
    match outcome:
        case Finished(files, summary, resolved, work_done):
            quotas.check(run.owner, size_bytes=(size := sum(map(len, files.values()))))
            # Files first: a row that says done always has its whole result.
            sums = records.save_folder(run.result_folder, files)
            if lifecycle.end(
                run,
                State.DONE,
                summary=summary,
                resolved=resolved,
                work_done=work_done,
                size_bytes=size,
                sums=sums,
                jobs_done=F("jobs_total"),
            ):
                for attempt in range(1, run.attempt):  # What a worker wrote before it was killed.
                    records.delete_folder(f"{run.folder}/{attempt}")
            else:
                records.delete_folder(run.result_folder)
        case Refused(message):
            lifecycle.end(run, State.REFUSED, error=message)
        case Broke(message, details):
            log.error("Run %s met an error\n%s", run.pk, details)
            lifecycle.end(run, State.FAILED, error=message)
        case Died(exit_code):
            lifecycle.crashed(run, f"the simulator's process ended with code {exit_code}")
        case None:
            lifecycle.release(run)
