import psutil

from tests.processes import Server, wait_for
from tests.serving.test_serve import start_example, wait_for_runs
from tests.visitor import Visitor


def start_study(server, kind, **fields):
    Visitor(server).submit(f"/studies/new?kind={kind}", **fields)


def test_a_single_run_ends_while_a_sweep_holds_the_worker_and_a_search_drives_itself(tmp_path):
    with Server(tmp_path, RACKCAST_CONCURRENCY="1") as server:
        start_example(server)
        wait_for_runs(server, "done")
        [child] = psutil.Process(server.process.pid).children()
        child.suspend()  # So that the sweep's first run holds the only place.
        start_study(server, "sweep", load="2, 3")
        wait_for_runs(server, "done", "running", "queued")
        start_example(server)
        wait_for_runs(server, "done", "running", "queued", "done")
        child.resume()
        wait_for_runs(server, "done", "done", "done", "done")

        start_study(server, "sizing", target="1m")
        wait_for(lambda: server.query("SELECT searching FROM studies_study WHERE kind = 'sizing'") == [(0,)])
        assert len(server.query("SELECT id FROM runs_run WHERE state = 'done'")) > 5
        assert "Traceback" not in server.log.read_text()
