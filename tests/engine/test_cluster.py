"""A real Dask scheduler and worker processes, on loopback."""

import contextlib
import json
import os
import socket
import subprocess
import threading
import time

import psutil
import pytest
from distributed import Client, LocalCluster
from support import LOGISTIC, gradebook_scores, hand_in_class, stored_marks, worked

from chalkgrad.authoring.sample import hand_in
from chalkgrad.batch import cluster

pytestmark = pytest.mark.end_to_end

SLOW = "def log_odds(p):\n    import time; time.sleep(0.2)\n    return np.log(p / (1 - p))"
# Loaded into each worker. It stands for a job that takes its machine down, which sandboxed code cannot do.
DIES_FOR_ONE_STUDENT = """
import os
from chalkgrad.batch.worker import Worker
Worker.ask = lambda self, job, ask=Worker.ask: os._exit(1) if job and job.submission.student == "fatal" else ask(self, job)
"""


@pytest.fixture(scope="module")
def dask(tmp_path_factory):
    folder = tmp_path_factory.mktemp("dask")
    (folder / "fault.py").write_text(DIES_FOR_ONE_STUDENT)
    shared = ["--scheduler-file", "scheduler.json", "--host", "127.0.0.1", "--no-dashboard"]
    shared += ["--dashboard-address", "127.0.0.1:0"]
    workers = ["--nworkers", "2", "--nthreads", "1", "--local-directory", folder, "--preload", "fault.py"]
    environment = os.environ | {"DASK_DISTRIBUTED__SCHEDULER__ALLOWED_FAILURES": "1"}
    started = [
        subprocess.Popen(["dask", *command, *shared], cwd=folder, env=environment, stderr=subprocess.DEVNULL)
        for command in (["scheduler", "--port", "0"], ["worker", *workers])
    ]
    try:
        with Client(scheduler_file=folder / "scheduler.json", timeout=120) as client:
            client.wait_for_workers(2, timeout=120)
            yield client
    finally:
        for process in [*psutil.Process(started[1].pid).children(recursive=True), *started]:
            with contextlib.suppress(psutil.NoSuchProcess):
                process.kill()
        for process in started:
            process.wait()


def test_the_marks_equal_a_local_runs(course, chalkgrad, dask):
    hand_in_class(course, 6)
    chalkgrad("grade", LOGISTIC)
    local = stored_marks(course)
    assert "6 marked" in chalkgrad("grade", LOGISTIC, "--force", "--scheduler", dask.scheduler.address)
    assert stored_marks(course) == local


def test_student_code_cannot_list_the_folder_with_the_workers_graders(course, chalkgrad, dask):
    folders = list(dask.run(lambda dask_worker: dask_worker.local_directory).values())
    hand_in(course, LOGISTIC, "a", worked(log_odds=f"import os\ndef log_odds(p): return os.listdir({folders[0]!r})"))
    chalkgrad("grade", LOGISTIC, "--scheduler", dask.scheduler.address)
    assert "PermissionError" in json.dumps(stored_marks(course))


def test_a_worker_killed_in_mid_run_loses_and_repeats_nothing(course, chalkgrad, dask):
    for number in range(12):
        hand_in(course, LOGISTIC, f"s{number}", worked(log_odds=SLOW))
    victim, recorded_at_kill = psutil.Process(min(dask.run(os.getpid).values())), []

    def kill_after_the_first_mark():
        while not (recorded := list(course.root.glob("autograded/*/08_logistic"))):
            time.sleep(0.01)
        victim.kill()
        recorded_at_kill.extend(recorded)

    threading.Thread(target=kill_after_the_first_mark, daemon=True).start()
    assert "12 marked" in chalkgrad("grade", LOGISTIC, "--scheduler", dask.scheduler.address)
    assert 0 < len(recorded_at_kill) < 12
    assert list(gradebook_scores(course).values()) == [18] * 12


def test_a_job_that_keeps_killing_workers_is_flagged(course, chalkgrad, dask):
    for student in ("a", "fatal", "z"):
        hand_in(course, LOGISTIC, student, worked())
    printed = chalkgrad("grade", LOGISTIC, "--scheduler", dask.scheduler.address, status=1)
    assert "fatal: not marked" in printed and "Every Dask worker that took this job died" in printed
    assert gradebook_scores(course) == {"a": 18, "z": 18}


def test_another_version_or_no_scheduler_is_a_clear_error(course, chalkgrad, dask, monkeypatch):
    hand_in(course, LOGISTIC, "a", worked())
    monkeypatch.setattr(cluster, "__version__", "0.0.1")
    assert "this machine has 0.0.1" in chalkgrad("grade", LOGISTIC, "--scheduler", dask.scheduler.address, status=1)
    monkeypatch.setattr(cluster, "CONNECT_SECONDS", 0.5)
    with socket.socket() as not_listening:
        not_listening.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{not_listening.getsockname()[1]}"
        assert "No Dask scheduler answers" in chalkgrad("grade", LOGISTIC, "--scheduler", address, status=1)
    assert gradebook_scores(course) == {}


def test_workers_that_die_and_stay_away_end_the_run(course, chalkgrad, monkeypatch, tmp_path):
    hand_in(course, LOGISTIC, "a", worked())
    monkeypatch.setattr(cluster, "WORKER_SECONDS", 0.5)
    (tmp_path / "fault.py").write_text(f"{DIES_FOR_ONE_STUDENT}\nWorker.ask = lambda self, job: os._exit(1)")
    with LocalCluster(n_workers=0, host="127.0.0.1", dashboard_address=None) as empty, Client(empty) as client:
        options = ["--no-nanny", "--no-dashboard", "--host", "127.0.0.1", "--preload", "fault.py"]
        options += ["--dashboard-address", "127.0.0.1:0", "--local-directory", tmp_path]
        with subprocess.Popen(["dask", "worker", empty.scheduler_address, *options], cwd=tmp_path) as worker:
            try:
                client.wait_for_workers(1, timeout=120)
                printed = chalkgrad("grade", LOGISTIC, "--scheduler", empty.scheduler_address, status=1)
            finally:
                worker.kill()
    assert "has had no workers" in printed
