"""A real `chalkgrad serve` on a free port of this machine, and people who use it."""

import contextlib
import csv
import re
import subprocess
import sys
import time

import requests
from support import as_bytes

from chalkgrad.site.accounts import invite_from_sheet


def eventually(find, seconds=120):
    deadline = time.monotonic() + seconds
    while not (found := find()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.05)
    return found


def session():
    made = requests.Session()
    made.trust_env = False
    return made


class Person:
    def __init__(self, site, link):
        self.site, self.link, self.token = site, link, link.rpartition("/")[2]
        self.program, self.browser = session(), session()
        self.program.headers["Authorization"] = f"Bearer {self.token}"

    def upload(self, notebook, name="quiz", file="work.ipynb"):
        address = f"{self.site.address}/api/assignments/{name}/attempts"
        return self.program.post(address, params={"file": file}, data=as_bytes(notebook))

    def attempt(self, attempt_id):
        return self.program.get(f"{self.site.address}/api/attempts/{attempt_id}").json()

    def finished(self, attempt_id):
        return eventually(lambda: (found := self.attempt(attempt_id))["state"] != "waiting" and found)

    def hand_in(self, notebook, name="quiz", file="work.ipynb"):
        reply = self.upload(notebook, name, file)
        assert reply.status_code == 202, reply.text
        return reply.json() | self.finished(reply.json()["id"])

    def open(self, path="/"):
        if not self.browser.cookies:
            self.browser.get(f"{self.site.address}/signin/{self.token}")
        return self.browser.get(self.site.address + path)

    def send(self, path, notebook=None, **fields):
        secret = re.search('name="xsrf" value="(.*?)"', self.open().text)[1]
        files = notebook and {"file": ("work.ipynb", as_bytes(notebook))}
        return self.browser.post(self.site.address + path, data={"xsrf": secret, **fields}, files=files)


class Site:
    def __init__(self, course, *options):
        self.course, self._options = course, options
        self.log = course.root.parent / "site.log"
        self.start()

    def start(self, *prefix):
        command = [*prefix, sys.executable, "-m", "chalkgrad", "serve", "--port=0", *self._options]
        with self.log.open("a") as log:
            self.process = subprocess.Popen(
                command, cwd=self.course.root, stdout=subprocess.PIPE, stderr=log, text=True
            )
        with self.process.stdout as said:
            found = re.search(r"is at (\S+)/\.", said.readline())
        assert found, self.log.read_text()
        self.address = found[1]

    def kill(self):
        self.process.kill()
        self.process.wait()

    def invite(self, *ids, role="student"):
        sheet, links = self.course.root.parent / "people.csv", self.course.root.parent / "links.csv"
        sheet.write_text("id,name\n" + "".join(f"{each},Made-up <i>{each}\n" for each in ids))
        invite_from_sheet(self.course, sheet, links, role, None)
        return [Person(self, row["link"]) for row in csv.DictReader(links.read_text("utf-8-sig").splitlines())]


@contextlib.contextmanager
def serving(course, *options):
    site = Site(course, *options)
    try:
        yield site
    finally:
        site.kill()
    assert "Traceback" not in site.log.read_text()
    errors = course.root / ".chalkgrad" / "errors.log"
    assert not errors.exists(), errors.read_text()
