"""The site under load, on the realistic class of 08_logistic. `python -m benchmarks.site`

Times run from the start of an upload until a program that asks every 50 ms has its marks.
"""

import asyncio
import contextlib
import csv
import json
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import psutil
from tornado.httpclient import AsyncHTTPClient, HTTPClientError

from benchmarks.classes import make_class
from chalkgrad.site.accounts import STUDENT, invite_from_sheet

NAME = "08_logistic"
# How many hand in, and over how many seconds. With None, each waits for the one before.
PHASES = {"quiet": (20, None), "300 in a minute": (300, 60), "1,000 in ten seconds": (1000, 10)}


async def _hand_in(address: str, token: str, notebook: bytes, delay: float, pause: float) -> tuple[float, float]:
    """The seconds to the receipt, and to the marks."""
    await asyncio.sleep(delay)
    client, start = AsyncHTTPClient(max_clients=1500), time.perf_counter()
    options = {"headers": {"Authorization": f"Bearer {token}"}, "request_timeout": 600}
    reply = await client.fetch(f"{address}/api/assignments/{NAME}/attempts", method="POST", body=notebook, **options)
    acknowledged, attempt = time.perf_counter() - start, f"{address}/api/attempts/{json.loads(reply.body)['id']}"
    while (state := json.loads((await client.fetch(attempt, **options)).body)["state"]) == "waiting":
        await asyncio.sleep(pause)
    assert state == "marked"
    return acknowledged, time.perf_counter() - start


async def _watch_memory(server: psutil.Process, peak: list[float]) -> None:
    while True:
        with contextlib.suppress(psutil.NoSuchProcess):
            peak.append(sum(each.memory_info().rss for each in (server, *server.children(recursive=True))) / 2**20)
        await asyncio.sleep(0.5)


async def _load(address: str, server: psutil.Process, work: list[tuple[str, bytes]]) -> None:
    while True:
        with contextlib.suppress(HTTPClientError):
            await AsyncHTTPClient(max_clients=1500).fetch(f"{address}/health")
            break
        await asyncio.sleep(0.2)
    print("| load | slowest receipt | marks: median | 95th percentile | slowest | memory |\n|---|---|---|---|---|---|")
    for label, (count, seconds) in PHASES.items():
        peak: list[float] = []
        watching = asyncio.create_task(_watch_memory(server, peak))
        # A thousand programs that each ask twenty times a second would measure the asking.
        pause = 0.05 if count < 1000 else 10
        waits = [_hand_in(address, *each, n * (seconds or 0) / count, pause) for n, each in enumerate(work[:count])]
        times = await asyncio.gather(*waits) if seconds else [await each for each in waits]
        watching.cancel()
        marks = sorted(each[1] for each in times)
        figures = (max(each[0] for each in times), statistics.median(marks), marks[int(0.95 * count) - 1], marks[-1])
        print(f"| {label} | {' | '.join(f'{each:.2f} s' for each in figures)} | {max(peak):.0f} MB |", flush=True)


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        root = Path(folder)
        course = make_class(root / "course", NAME, max(count for count, _ in PHASES.values()))
        notebooks = {
            each: (course.folder("submitted", NAME, each) / f"{NAME}.ipynb").read_bytes()
            for each in course.students(NAME)
        }
        (course.root / "submitted").rename(root / "drafts")
        (root / "class.csv").write_text("\n".join(["id", *notebooks]))
        invite_from_sheet(course, root / "class.csv", root / "links.csv", STUDENT, None)
        rows = csv.DictReader((root / "links.csv").read_text("utf-8-sig").splitlines())
        work = [(row["link"].rpartition("/")[2], notebooks[row["id"]]) for row in rows]
        command = [sys.executable, "-m", "chalkgrad", "serve", "--port=0"]
        with psutil.Popen(command, cwd=course.root, stdout=subprocess.PIPE, text=True) as server:
            try:
                address = next(word for word in server.stdout.readline().split() if word.startswith("http"))
                asyncio.run(_load(address.removesuffix("/."), server, work))
            finally:
                server.terminate()


if __name__ == "__main__":
    main()
