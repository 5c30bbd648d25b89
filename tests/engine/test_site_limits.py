"""The site when its disk, its connections or its room for uploads run out."""

import asyncio
import contextlib
import errno
import random
import resource
import shutil
import socket
import subprocess
from pathlib import Path
from urllib.parse import urlsplit

import pytest
from every_kind import answered
from site_support import eventually, serving
from support import as_bytes, configure, gradebook_scores

from chalkgrad.course import Course
from chalkgrad.site.upload_room import UploadRoom

# In a namespace of its own, a small disk with a copy of the course takes the place of the course folder.
MOUNT = (
    'mount -t tmpfs -o size=40m none "$PWD" && cp -a ./. "$PWD" && cd "$PWD" && mkdir tmp && TMPDIR=$PWD/tmp exec "$@"'
)
ON_A_SMALL_DISK = ["unshare", "--map-root-user", "--mount", "sh", "-c", MOUNT, "sh"]


@contextlib.contextmanager
def on_a_small_disk(course, *ids):
    """The site, its students, and the way to its disk, which holds the scratch folders too."""
    if not shutil.which("unshare") or subprocess.run([*ON_A_SMALL_DISK, "true"], check=False).returncode:
        pytest.skip("this machine lets no user mount a disk")
    with serving(course) as site:
        students = site.invite(*ids)
        site.kill()
        site.start(*ON_A_SMALL_DISK)
        yield site, students, Path(f"/proc/{site.process.pid}/cwd")


def fill(path, leaving):
    with path.open("ab", buffering=0) as file:
        with pytest.raises(OSError) as full:
            while True:
                file.write(bytes(2**20))
        assert full.value.errno == errno.ENOSPC
        file.truncate(file.tell() - leaving)


@pytest.mark.end_to_end
def test_a_full_disk_gives_no_false_receipt(quiz, tmp_path):
    ids = [f"s{n}" for n in range(12)]
    with on_a_small_disk(quiz, *ids) as (site, students, disk):
        students[0].hand_in(answered())
        work, receipts = answered(), {}
        # The disk runs out at another step each time: the upload, its files, its description, its marks, the gradebook.
        for blocks, (name, student) in enumerate(zip(ids[1:], students[1:], strict=True)):
            fill(disk / "filler", leaving=blocks**2 * 4096)
            if (reply := student.upload(work)).status_code == 202:
                receipts[name] = reply.json()["id"]
            else:
                assert reply.status_code == 503 and "nothing was handed in" in reply.json()["message"]
        assert 0 < len(receipts) < len(ids) - 1
        kept = {path.name: path for path in (disk / "site-data/attempts").iterdir()}
        assert len(kept) == len(receipts) + 1
        assert all((kept[each] / "work/quiz.ipynb").read_bytes() == as_bytes(work) for each in receipts.values())

        def in_the_gradebook():
            shutil.copy(disk / "gradebook.db", copy)
            return gradebook_scores(Course(copy), "quiz")

        (disk / "filler").unlink()
        assert {students[ids.index(name)].finished(each)["state"] for name, each in receipts.items()} == {"marked"}
        eventually(lambda: all((disk / "autograded" / name / "quiz").exists() for name in ["s0", *receipts]))
        copy = shutil.copytree(quiz.root, tmp_path / "copy")
        assert in_the_gradebook() == dict.fromkeys(["s0", *receipts], 9)


@pytest.mark.end_to_end
def test_one_students_scratch_files_leave_room_for_the_others(quiz):
    configure(quiz, "c.Chalkgrad.scratch_limit_mb = 5")
    hoard = """def mean_square(x):
    import contextlib, itertools, time
    for n in itertools.count():
        with contextlib.suppress(OSError):
            open(str(n), "wb").write(bytes(2**18))
        time.sleep(0.02)"""
    with on_a_small_disk(quiz, "hoarder", "other") as (_, (hoarder, other), disk):
        attempt, free = hoarder.upload(answered(mean_square=hoard)).json()["id"], []
        eventually(lambda: free.append(shutil.disk_usage(disk).free) or hoarder.attempt(attempt)["marks"])
        assert min(free) > 10 * 2**20 and other.hand_in(answered())["marks"]["earned"] == 5
        assert "limit of 5 MB in all" in hoarder.open(f"/attempts/{attempt}").text


@pytest.mark.end_to_end
def test_connections_past_the_limit_are_refused_at_once(quiz):
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    with serving(quiz) as site, contextlib.ExitStack() as restored:
        resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, 4096), hard))
        restored.callback(resource.setrlimit, resource.RLIMIT_NOFILE, (soft, hard))
        (student,), address = site.invite("ab1"), urlsplit(site.address)

        def connect(stack):
            return stack.enter_context(socket.create_connection((address.hostname, address.port)))

        with contextlib.ExitStack() as held:
            # An upload that is under way is not closed for being idle.
            start = (
                f"POST /api/assignments/quiz/attempts HTTP/1.1\r\nHost: x\r\nAuthorization: Bearer {student.token}\r\n"
            )
            for _ in range(2000):
                (last := connect(held)).sendall(f"{start}Content-Length: 9\r\n\r\n".encode())
            refused = student.upload(b" " * 2**20)
            assert (refused.status_code, refused.headers["Retry-After"]) == (503, "2") and "full" in refused.text
            last.sendall(b"9 letters")
            assert b" 429 " in last.recv(100)
        assert eventually(lambda: student.upload(answered()).status_code == 202)


def test_uploads_take_turns_in_memory():
    rng, room, inside, peaks = random.Random(0), UploadRoom(), [], []

    async def upload(who, size):
        async with room.holding(who, size):
            assert who not in dict(inside)
            inside.append((who, size))
            peaks.append((len(inside), sum(min(each, 2**22) for _, each in inside)))
            await asyncio.sleep(0.001)
            inside.remove((who, size))

    async def rush():
        await asyncio.gather(*(upload(n % 150, rng.choice([2**17] * 20 + [2**26])) for n in range(300)))

    asyncio.run(rush())
    assert len(peaks) == 300 and max(peaks)[0] > 20 and max(size for _, size in peaks) <= 2**24
