"""A folder in `autograded/` or `feedback/` is the old or the new one, whenever the run is killed."""

import itertools
import os
import sys

import pytest

from chalkgrad import folders
from chalkgrad.files import files_in, write_files

OLD, NEW = {"page": b"old", "gone": b"old"}, {"page": b"new", "attached/scan": b"new"}


def contents(folder):
    return {name: path.read_bytes() for name, path in files_in(folder).items()}


def is_killed_while_replacing(final, calls):
    """In a process that dies, with no clean-up, before that many calls to the file system have been made."""
    if not (child := os.fork()):
        count = itertools.count()
        sys.addaudithook(lambda event, _: event.startswith(("os.", "open")) and next(count) == calls and os._exit(1))
        try:
            folders.put_in_place(folders.stage_folder(final, NEW), final)
            os._exit(0)
        finally:
            os._exit(2)
    status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    assert status != 2
    return bool(status)


@pytest.mark.parametrize("can_exchange", [True, False])
def test_a_kill_at_any_moment_leaves_one_folder_whole(tmp_path, monkeypatch, can_exchange):
    write_files(tmp_path, {"one/file": b"", "other/file": b""})
    if not can_exchange:
        monkeypatch.setattr(folders, "_exchange", lambda *_: False)
    needs_recovery, found = not folders._exchange(tmp_path / "one", tmp_path / "other"), []
    for calls in itertools.count():
        write_files(final := tmp_path / str(calls) / "quiz", OLD)
        if not is_killed_while_replacing(final, calls):
            break
        if needs_recovery:
            folders.recover_folder(final)
        found.append(contents(final))
        folders.put_in_place(folders.stage_folder(final, NEW), final)
        assert contents(final) == NEW and os.listdir(final.parent) == ["quiz"]
    assert OLD in found and NEW in found and all(each in (OLD, NEW) for each in found)
