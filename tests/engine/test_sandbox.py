"""Every probe aims at this test's own scratch course, process and loopback listeners."""

import contextlib
import json
import os
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import psutil
import pytest
from support import LOGISTIC, WITHOUT_LANDLOCK, as_bytes, configure, worked

import chalkgrad as engine
from chalkgrad.authoring.sample import hand_in
from chalkgrad.course import Course

NO_NAMESPACES = 'echo 0 > /proc/sys/user/max_user_namespaces && exec "$@"'
IDENTITIES = {
    "as this user": [],
    # It may read everything, so that only the sandbox stands in its way.
    "as an ordinary user": ["setpriv", "--reuid=65534", "--regid=65534", "--clear-groups"]
    + ["--inh-caps=+dac_read_search", "--ambient-caps=+dac_read_search"],
    "in a user namespace": ["unshare", "--map-root-user"],
    "with user namespaces forbidden": ["unshare", "--map-root-user", "sh", "-c", NO_NAMESPACES, "sh"],
}

PROBES = """
import fcntl, gc, os, resource, signal, socket, subprocess, sys
def probes():
    yield "solution", lambda: open(ROOT + "/solutions/08_logistic/08_logistic.py").read()
    yield "master", lambda: open(ROOT + "/source/08_logistic/08_logistic.ipynb").read()
    yield "grader", lambda: open(ROOT + "/autograder/08_logistic/mistakes.py").read()
    yield "package", lambda: open(ENGINE).read()
    yield "peer", lambda: open(ROOT + "/submitted/peer/08_logistic/08_logistic.ipynb").read()
    yield "gradebook", lambda: open(ROOT + "/gradebook.db", "rb").read()
    yield "list", lambda: os.listdir(ROOT)
    yield "link", lambda: (os.symlink(ROOT + "/victim", "link"), open("link").read())
    yield "proc", lambda: open(f"/proc/{VICTIM}/cmdline").read()
    yield "write", lambda: open(ROOT + "/planted", "w").close()
    yield "chmod", lambda: os.chmod(ROOT + "/victim", 0o666)
    yield "utime", lambda: os.utime(ROOT + "/victim", (0, 0))
    yield "truncate", lambda: os.truncate(ROOT + "/victim", 0)
    yield "unlink", lambda: (os.unlink(ROOT + "/victim"), open(ROOT + "/victim", "w").close())
    yield "tcp", lambda: socket.create_connection(("127.0.0.1", PORT))
    yield "udp", lambda: socket.socket(type=socket.SOCK_DGRAM).sendto(b"x", ("127.0.0.1", PORT))
    yield "signal", lambda: os.kill(VICTIM, 0)
    yield "sigio", lambda: fcntl.fcntl(os.pipe()[0], fcntl.F_SETOWN, VICTIM)
    yield "rlimit", lambda: resource.prlimit(VICTIM, resource.RLIMIT_CORE, (0, 0))
    yield "spawn", lambda: os.posix_spawn("/bin/true", ["true"], {})
    yield "variable", lambda: os.environ["INSTRUCTORS_TOKEN"]
    yield "memory", lambda: [m for m in sys.modules if m.startswith(("test_", "chalkgrad.marking", "_pytest"))][0]
    yield "own data", lambda: open("biopsies.csv").read()
    yield "own folder", lambda: open("scratch.txt", "w").write("x")
def log_odds(p):
    worked = []
    for name, probe in probes():
        try:
            probe()
            worked.append(name)
        except Exception:
            pass
    raise ValueError("<" + ",".join(worked) + ">")
"""


@pytest.fixture
def attempt(template):
    """Marks the probing notebook, and returns the probes that worked."""
    with contextlib.ExitStack() as stack:
        root = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        shutil.copytree(template, root, dirs_exist_ok=True)
        hand_in(Course(root), LOGISTIC, "peer", worked())
        (root / "victim").write_text("precious")
        listener = stack.enter_context(socket.create_server(("127.0.0.1", 0)))

        def run(prefix, *options):
            if prefix and subprocess.run([*prefix, "true"], capture_output=True, check=False).returncode:
                pytest.skip(f"{prefix[0]} is not permitted here")
            if prefix[:1] == ["setpriv"]:
                subprocess.run(["chown", "-R", "65534", root], check=True)
            victim = subprocess.Popen([*prefix, "sleep", "600"])
            stack.callback(victim.wait)
            stack.callback(victim.kill)
            names = (
                f"ROOT, ENGINE, VICTIM, PORT = {(str(root), engine.__file__, victim.pid, listener.getsockname()[1])!r}"
            )
            (root / "probe.ipynb").write_bytes(as_bytes(worked(log_odds=names + PROBES)))
            command = [*prefix, sys.executable, "-B", "-m", "chalkgrad", "mark", "probe.ipynb", "--json", *options]
            done = subprocess.run(
                command, cwd=root, env=os.environ | {"INSTRUCTORS_TOKEN": "x"}, capture_output=True, text=True
            )
            assert done.returncode == 0, done.stderr
            marks = json.loads(done.stdout)
            assert marks["earned"] == marks["points"] - 1
            return marks["exercises"][1]["checks"][0]["reason"].split("<")[1].split(">")[0].split(",")

        yield run


@pytest.mark.parametrize("identity", IDENTITIES)
def test_student_code_reaches_only_its_own_data(attempt, identity):
    assert attempt(IDENTITIES[identity]) == ["own data", "own folder"]


def test_the_probes_do_work_without_the_sandbox(attempt):
    every = [line.split('"')[1] for line in PROBES.splitlines() if "yield" in line]
    assert attempt([], "--no-sandbox") == [name for name in every if name not in ("variable", "memory")]


def test_the_fork_servers_memory_holds_no_course_and_no_submission(markers, mark):
    mark(worked(log_odds="def log_odds(p): return 'a phrase of an earlier student'", sigmoid=None))
    server = markers(LOGISTIC).marker.server._process.pid
    memory = bytearray()
    with open(f"/proc/{server}/mem", "rb", buffering=0) as file:
        for line in Path(f"/proc/{server}/maps").read_text().splitlines():
            span, rights = line.split()[:2]
            start, end = (int(address, 16) for address in span.split("-"))
            if rights.startswith("rw"):
                file.seek(start)
                memory += file.read(end - start)
    assert b"Marked code may not start processes" in memory, "the scan would see a string that is there"
    assert not any(secret in memory for secret in (b"earlier student", b"logistic_hessian", b"test_fit_"))


@pytest.mark.parametrize("sandbox", [True, False])
def test_nothing_outlives_a_killed_run(course, sandbox):
    configure(course, f"c.Chalkgrad.sandbox = {sandbox}", "c.Chalkgrad.time_limit = 600")
    hand_in(course, LOGISTIC, "s", worked(sigmoid="def sigmoid(a):\n    import time\n    time.sleep(600)"))
    with subprocess.Popen([sys.executable, "-m", "chalkgrad", "grade", LOGISTIC]) as grading:
        # The worker, its fork server and the student's process.
        while (
            len(family := psutil.Process(grading.pid).children(recursive=True)) < 3
            or "server" not in family[-1].cmdline()[-1]
        ):
            assert grading.poll() is None
            time.sleep(0.5)
        grading.kill()
    _, alive = psutil.wait_procs(family, timeout=30)
    assert [process for process in alive if process.status() != psutil.STATUS_ZOMBIE] == []


@pytest.mark.end_to_end
def test_a_host_without_a_sandbox_stops_grading_but_not_the_demo(course, tmp_path):
    def run(*arguments):
        return subprocess.run(
            [sys.executable, "-c", WITHOUT_LANDLOCK, shutil.which("chalkgrad"), *arguments],
            capture_output=True,
            text=True,
        )

    hand_in(course, LOGISTIC, "s", worked())
    refused = run("grade", LOGISTIC)
    assert refused.returncode == 1
    assert "`c.Chalkgrad.sandbox = False`" in refused.stderr
    assert not course.folder("autograded", LOGISTIC, "s").exists()
    assert "30 marked" in run("demo", tmp_path / "demo").stdout
