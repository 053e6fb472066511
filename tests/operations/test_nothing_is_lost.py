"""200 runs, each on another number of nodes, while real processes die around them."""

import sqlite3
from contextlib import ExitStack, closing, suppress

import psutil
import pytest
import redis

from tests.processes import Server, Worker, wait_for
from tests.visitor import Visitor

RUNS = 200
# The database itself notes each time that a run is marked as ended.
ENDED = "AFTER UPDATE OF finished_at ON runs_run FOR EACH ROW"
NOTE = "INSERT INTO endings VALUES (NEW.id);"
ON_SQLITE = [f"CREATE TRIGGER note {ENDED} BEGIN {NOTE} END"]
ON_POSTGRESQL = [
    f"CREATE FUNCTION note() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN {NOTE} RETURN NULL; END $$",
    f"CREATE TRIGGER note {ENDED} EXECUTE FUNCTION note()",
]


def queue_runs(server, visitor, triggers):
    for statement in ["CREATE TABLE endings (run text)", *triggers]:
        server.query(statement)
    workload = visitor.upload()
    return {visitor.start(workload, nodes): nodes for nodes in range(1, RUNS + 1)}


def wait_for_endings(server, count):
    wait_for(lambda: server.query("SELECT count(*) FROM endings")[0][0] >= count, 300)


def kill_in_mid_run(worker):
    """Its simulators are held still first, so that it is sure to die with a run in its hands."""
    children = wait_for(psutil.Process(worker.process.pid).children)
    for child in children:
        child.suspend()
    wait_for(lambda: worker.said().count(" started") > worker.said().count(" ended: "))
    worker.kill()
    for child in children:
        with suppress(psutil.NoSuchProcess):
            child.resume()


def check_each_ended_once_and_right(server, visitor, runs):
    wait_for_endings(server, RUNS)
    for run, nodes in runs.items():
        visitor.check(run, nodes)
    assert sorted(server.query("SELECT run FROM endings")) == sorted((run,) for run in runs)
    # No message started a run that was under way: each further attempt follows a kill.
    [(interrupted, repeated)] = server.query("SELECT sum(crashes), sum(attempt - 1) FROM runs_run")
    assert repeated == interrupted > 0
    stored = [
        path.relative_to(server.data / "files/runs").parts for path in server.data.glob("files/runs/*/*")
    ]
    assert sorted(run for run, _ in stored) == sorted(runs)


@pytest.mark.slow
def test_with_killed_workers_an_emptied_redis_and_doubled_messages(tmp_path, postgresql, redis_server):
    variables = {"RACKCAST_DATABASE_URL": postgresql.new_database(), "RACKCAST_REDIS_URL": redis_server.url}
    with ExitStack() as stack:
        server = stack.enter_context(Server(tmp_path, "--no-worker", RACKCAST_CONCURRENCY="1", **variables))
        visitor = Visitor(server)
        runs = queue_runs(server, visitor, ON_POSTGRESQL)
        with redis.from_url(redis_server.url) as broker:
            messages = broker.rpop("celery", 2 * RUNS)
            assert len(messages) == RUNS
            broker.lpush("celery", *(message for message in messages for _ in range(2)))
        workers = [Worker(server, f"worker-{number}") for number in range(3)]
        for worker in workers:
            worker.start()
            stack.push(worker)
        for worker, ended in zip(workers, (10, 30), strict=False):
            wait_for_endings(server, ended)
            kill_in_mid_run(worker)
            worker.start()
        wait_for(lambda: all(" ended: " in worker.said() for worker in workers))
        redis_server.kill()
        assert server.query("SELECT count(*) FROM runs_run WHERE state = 'queued'")[0][0] > 0
        before = [worker.said().count(" started") for worker in workers]
        redis_server.start()
        check_each_ended_once_and_right(server, visitor, runs)
        for worker, count in zip(workers, before, strict=True):
            assert worker.said().count(" started") > count, "it did not come back to Redis"
    assert not (server.data / "queue.sqlite3").exists()


@pytest.mark.slow
def test_with_the_whole_server_killed_and_doubled_messages(tmp_path):
    with Server(tmp_path, "--no-worker") as server:
        visitor = Visitor(server)
        runs = queue_runs(server, visitor, ON_SQLITE)
    with closing(sqlite3.connect(server.data / "queue.sqlite3")) as queue, queue:
        queue.execute("UPDATE messages SET id = 1000 + 2 * id")
        assert queue.execute("INSERT INTO messages SELECT id + 1, queue, body FROM messages").rowcount == RUNS
    server.command.remove("--no-worker")
    for ended in (10, 60):
        with server:
            wait_for_endings(server, ended)
            kill_in_mid_run(server)
    with server:
        check_each_ended_once_and_right(server, visitor, runs)
