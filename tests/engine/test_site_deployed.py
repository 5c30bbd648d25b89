"""The site as the manual sets it up: behind nginx in a browser, and with a cluster that starts with no worker."""

import contextlib
import re
import shutil
import socket
import subprocess

import pytest
from distributed import LocalCluster
from every_kind import answered
from playwright.sync_api import expect
from site_support import eventually, serving, session
from support import ROOT, as_bytes, gradebook_scores, require
from test_browser import browser  # noqa: F401

pytestmark = pytest.mark.end_to_end


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


@contextlib.contextmanager
def nginx(folder, port, behind):
    program = require(shutil.which("nginx") or shutil.which("/usr/sbin/nginx"), "nginx")
    server = re.search(r"(?s)```nginx\n(.*?)```", (ROOT / "docs/site.md").read_text())[1]
    server = server.replace("listen 80", f"listen 127.0.0.1:{port}").replace(":8000", f":{behind}")
    paths = "".join(
        f"{each}_temp_path {folder}/{each};" for each in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
    )
    config = (
        f"daemon off; master_process off; pid nginx.pid; events {{}} http {{ access_log access.log; {paths} {server} }}"
    )
    (folder / "nginx.conf").write_text(config)
    with subprocess.Popen([program, "-p", folder, "-c", "nginx.conf", "-e", "error.log"]) as process:
        try:
            eventually((folder / "nginx.pid").exists)
            yield
        finally:
            process.terminate()


def test_a_student_and_a_marker_behind_nginx(quiz, browser, tmp_path):  # noqa: F811
    port, behind = free_port(), free_port()
    with serving(quiz, f"--port={behind}", f"--url=http://127.0.0.1:{port}/ml") as site, nginx(tmp_path, port, behind):
        (student,), (marker,) = site.invite("ab1"), site.invite("ta", role="marker")
        page = browser.new_page(viewport={"width": 360, "height": 700})
        page.set_default_timeout(120_000)
        page.goto(student.link)
        assert page.url == f"{site.address}/" and page.evaluate("document.cookie") == ""
        page.get_by_role("link", name="quiz").click()
        work = answered(
            mean_square="def mean_square(x):\n    raise ValueError('<img src=x onerror=alert(1)>')",
            unit="unit = ...",
            why="By Jensen.",
        )
        page.set_input_files(
            "[type=file]", {"name": "my work (2).ipynb", "mimeType": "text/plain", "buffer": as_bytes(work)}
        )
        page.get_by_role("button", name="Hand in").press("Enter")
        expect(page.get_by_text("Where marks were lost")).to_be_visible(timeout=120_000)
        expect(page.get_by_label("Receipt")).to_contain_text("Not answered: unit, Question 2")
        assert page.locator("img[onerror]").count() == 0 and page.evaluate("document.body.scrollWidth") <= 360

        eventually(lambda: gradebook_scores(quiz, "quiz"))
        page.goto(marker.link)
        page.get_by_role("link", name="Open the desk").click()
        expect(page.locator("#marker")).to_have_value("Made-up <i>ta (ta)", timeout=120_000)
        expect(page.get_by_text("names the variance").first).to_be_visible(timeout=120_000)
        assert session().get(f"{site.address}/health").status_code == 200
    log = (tmp_path / "access.log").read_text()
    assert "/ml/attempts/" in log and student.token not in log


def test_a_cluster_that_scales_from_zero(quiz):
    with LocalCluster(n_workers=0, threads_per_worker=1, host="127.0.0.1", dashboard_address=None) as cluster:
        cluster.adapt(minimum=0, maximum=1)
        with serving(quiz, f"--scheduler={cluster.scheduler_address}") as site:
            assert site.invite("ab1")[0].hand_in(answered())["marks"]["earned"] == 5
            assert eventually(lambda: gradebook_scores(quiz, "quiz")) == {"ab1": 9}
