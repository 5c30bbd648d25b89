"""Commands that are killed, or cannot write, leave what was there or else the whole result."""

import errno
import os
import shutil
from pathlib import Path

import pytest
from every_kind import SCRIPT
from support import LOGISTIC, edit, hand_in_class, unpack_released_course

from chalkgrad.authoring import changes
from chalkgrad.authoring.changes import Changes, apply, finish_changes
from chalkgrad.files import files_in, fill_scratch
from chalkgrad.sandboxed.scratch import remove_tree

pytestmark = pytest.mark.end_to_end


def contents(root):
    found = {name: path for name, path in files_in(root).items() if not name.startswith(("gradebook", ".chalkgrad"))}
    return {name: path.read_bytes() for name, path in found.items()}


class Killed(BaseException):
    pass


@pytest.mark.parametrize(
    "command",
    [("upgrade", LOGISTIC), ("build", "quiz"), ("init", ".", "19_rnn"), ("new", "hw"), ("compose", "mid", "quiz")],
)
def test_killed_at_any_moment(command, quiz, tmp_path, monkeypatch, chalkgrad):
    """The folder is copied before each step that changes it, which is all that a kill at that moment would leave."""
    root, moments = quiz.root, []
    if command[0] == "build":
        edit(SCRIPT, "# %% [markdown]\n", "# %% [markdown]\n# Welcome.\n")
    if command[0] == "upgrade":
        root = unpack_released_course(tmp_path / "old").root
        for folder in [root / "autograded", root / "submitted", *root.glob("*/14_autodiff")]:
            shutil.rmtree(folder, ignore_errors=True)
        monkeypatch.chdir(root)

    def watched(step):
        def run(path, *args, **kwargs):
            if Path(path).is_relative_to(root) and os.path.lexists(path):
                moments.append(shutil.copytree(root, tmp_path / str(len(moments)), copy_function=os.link))
            return step(path, *args, **kwargs)

        return run

    before = contents(root)
    with monkeypatch.context() as patch:
        for name in ("replace", "unlink"):
            patch.setattr(os, name, watched(getattr(os, name)))
        chalkgrad(*command)
    after = contents(root)
    assert after != before and contents(moments[0]) == before and len(moments) > 3
    for moment in moments[1:]:
        finish_changes(moment)
        assert contents(moment) == after


def test_the_next_command_finishes_a_killed_upgrade(tmp_path, monkeypatch, chalkgrad):
    assignment = unpack_released_course(tmp_path).assignment(LOGISTIC)
    monkeypatch.chdir(tmp_path)

    def write(path, data, write_whole=changes.write_whole):
        if path.is_relative_to(assignment.graders):
            raise Killed
        write_whole(path, data)

    with monkeypatch.context() as patch, pytest.raises(Killed):
        patch.setattr(changes, "write_whole", write)
        chalkgrad("upgrade", LOGISTIC)
    assert chalkgrad("upgrade", LOGISTIC, "--check") == f"{LOGISTIC}: up to date\n"
    chalkgrad("build", LOGISTIC, "--check")


def test_an_edit_made_after_the_kill_is_kept(tmp_path, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(changes, "finish_changes", lambda root: None)
        apply(Changes(tmp_path, {tmp_path / "a": b"new", tmp_path / "b": b"new", tmp_path / "c": tmp_path / "b"}))
    (tmp_path / "a").write_text("mine")
    finish_changes(tmp_path)
    assert [(tmp_path / name).read_text() for name in "abc"] == ["mine", "new", "new"]


@pytest.mark.parametrize("name", ["marks.csv", "marks.xlsx"])
def test_an_export_that_cannot_write_leaves_the_earlier_one(course, chalkgrad, monkeypatch, name):
    hand_in_class(course, 1)
    chalkgrad("grade", LOGISTIC, "--jobs", 1)
    Path(name).write_text("last week's")
    before = set(os.listdir())

    def on_a_full_disk(opening):
        def run(path, mode="r", *args, **kwargs):
            if "w" in mode and isinstance(path, (str, Path)) and Path(path).resolve().parent == course.root:
                opening(path, "wb").close()
                raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
            return opening(path, mode, *args, **kwargs)

        return run

    for place in ("io.open", "builtins.open"):
        monkeypatch.setattr(place, on_a_full_disk(open))
    assert f"{name}: No space left" in chalkgrad("export", LOGISTIC, "--output", name, status=1)
    assert Path(name).read_text() == "last week's" and set(os.listdir()) == before


@pytest.mark.parametrize("name", ["d", "deeper"])
def test_folders_nested_past_any_use_are_passed_over_and_removed(tmp_path, monkeypatch, name):
    fill_scratch(tmp_path, {"work/kept.txt": b"", "outside/kept.txt": b""})
    monkeypatch.chdir(tmp_path / "work")
    os.symlink(tmp_path / "outside", "link")
    for _ in range(1100):
        os.mkdir(name)
        os.chdir(name)
    Path("bottom.txt").touch()
    os.chdir(tmp_path)
    found = list(files_in(tmp_path / "work"))
    remove_tree(tmp_path / "work")
    assert found == ["kept.txt"] and os.listdir() == ["outside"] and os.listdir("outside") == ["kept.txt"]
