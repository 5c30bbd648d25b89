"""Whole cells in a real IPython shell, with outputs as a kernel gives them. Ordinary nbgrader notebooks run here."""

import base64
import builtins
import contextlib
import errno
import fnmatch
import getpass
import importlib
import io
import os
import shutil
import signal
import socket
import sys
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, NoReturn

from IPython.core.displayhook import DisplayHook
from IPython.core.displaypub import DisplayPublisher
from IPython.core.error import StdinNotImplementedError
from IPython.core.interactiveshell import InteractiveShell
from IPython.utils.text import SList
from traitlets.config import Config

_MAX_TEXT = 20_000
_MAX_OUTPUTS = 100
_MAX_IMAGE_CHARACTERS = 4 * 2**20
# nbgrader drops what a cell prints after this many lines, so a later warning costs nothing.
_MAX_LINES = 1000
# A kernel has these besides the shell's own. They act on the browser, or on a terminal.
_KERNEL_MAGICS = ("autosave", "clear", "cls", "connect_info", "less", "man", "more", "qtconsole")
# scikit-learn reads these to find its thread pools and to count processors, and fails if it may not.
READS = (
    "/proc/self/maps",
    *(f"/sys/fs/cgroup/{name}" for name in ("cpu.max", "cpu/cpu.cfs_quota_us", "cpu/cpu.cfs_period_us")),
)


@dataclass
class _Cell:
    """What the running cell has done."""

    outputs: list[dict[str, Any]] = field(default_factory=list)
    skipped: list[str] = field(default_factory=list)
    lines: int = 0
    clears_at_next_output: bool = False

    def clear(self) -> None:
        self.outputs = [each for each in self.outputs if each["output_type"] == "error"]
        self.lines, self.clears_at_next_output = 0, False

    def add(self, kind: str, **fields: Any) -> None:
        """A flood of output must not push out the three kinds that decide a mark."""
        if self.clears_at_next_output:
            self.clear()
        if len(self.outputs) < _MAX_OUTPUTS or all(each["output_type"] != kind for each in self.outputs):
            self.outputs.append({"output_type": kind, **fields})

    def write(self, stream: str, text: str) -> None:
        if self.clears_at_next_output:
            self.clear()
        stream = stream if self.lines < _MAX_LINES else "stdout"
        self.lines += text.count("\n")
        if self.outputs and self.outputs[-1]["output_type"] == stream:
            self.outputs[-1]["text"] += text[: _MAX_TEXT - len(self.outputs[-1]["text"])]
        else:
            self.add(stream, text=text[:_MAX_TEXT])


_cell = _Cell()


def _skip(command: Any) -> int:
    _cell.skipped.append(str(command)[:200])
    _cell.write("stdout", f"[not run: {command}]\n")
    return 0


def _no_input(*_: Any, **__: Any) -> NoReturn:
    raise StdinNotImplementedError("nobody can type while a notebook is being marked")


def _do_nothing(*_: Any, **__: Any) -> None:
    pass


def _is_refusal(error: BaseException | None) -> bool:
    """Libraries wrap the sandbox's refusal in errors of their own."""
    for _ in range(10):
        if isinstance(error, PermissionError | socket.gaierror | MemoryError):
            return True
        # numpy tells of a file that has reached its limit without an error number.
        if isinstance(error, OSError) and (error.errno == errno.EFBIG or "requested and" in str(error)):
            return True
        if str(getattr(error, "sqlite_errorname", "")).startswith(("SQLITE_PERM", "SQLITE_IOERR")):
            return True
        error = error and (error.__cause__ or error.__context__)
    return False


def _bundle(data: dict[str, Any]) -> dict[str, str]:
    kept = {"text/plain": str(data.get("text/plain", ""))[:_MAX_TEXT]}
    used = sum(len(text) for each in _cell.outputs for text in each.get("data", {}).values())
    for kind in ("image/png", "image/jpeg"):
        image = data.get(kind, "")
        text = base64.b64encode(image).decode() if isinstance(image, bytes) else str(image)
        if 0 < len(text) <= _MAX_IMAGE_CHARACTERS - used:
            return kept | {kind: text}
    return kept


class _Stream(io.TextIOBase):
    encoding = "utf-8"

    def __init__(self, name: str) -> None:
        self.name = name

    def write(self, text: str) -> int:
        if text:
            _cell.write(self.name, text)
        return len(text)

    def writable(self) -> bool:
        return True

    def fileno(self) -> int:
        return 1 if self.name == "stdout" else 2


class _Store(dict[str, Any]):
    """What `%store` and `%cd` remember. IPython's own is a folder that every student would share."""

    def keys(self, pattern: str = "*") -> list[str]:  # type: ignore[override]
        return fnmatch.filter(self, pattern)


class _Results(DisplayHook):
    def write_output_prompt(self) -> None:
        """A kernel has no prompt."""

    def write_format_data(self, format_dict: dict[str, Any], md_dict: Any = None) -> None:
        _cell.add("execute_result", data=_bundle(format_dict))

    def finish_displayhook(self) -> None:
        """Nor does it write a separator."""


class _Displays(DisplayPublisher):
    def publish(self, data: Any, *args: Any, **kwargs: Any) -> None:
        _cell.add("display_data", data=_bundle(data))

    def clear_output(self, wait: bool = False) -> None:
        _cell.clears_at_next_output = wait
        if not wait:
            _cell.clear()


class _Shell(InteractiveShell):
    def enable_gui(self, gui: Any = None) -> None:
        """`%matplotlib` asks for an event loop, and figures here need none."""

    def system(self, cmd: str) -> None:
        _skip(cmd)

    def getoutput(self, cmd: str, *args: Any, **kwargs: Any) -> SList:
        _skip(f"$({cmd})")
        return SList()

    def _showtraceback(self, etype: Any, evalue: Any, stb: list[str]) -> None:
        _cell.add("error", text=self.InteractiveTB.stb2text(stb)[-_MAX_TEXT:])


class Kernel:
    """Made once, in the fork server, with the `modules` that every student is expected to import."""

    def __init__(self, modules: list[str], scratch: str) -> None:
        os.environ.update(
            NBGRADER_EXECUTION="autograde",
            MPLBACKEND="module://matplotlib_inline.backend_inline",
            # joblib would warn that it cannot start processes, and a warning in a test cell costs its marks.
            JOBLIB_MULTIPROCESSING="0",
        )
        # tqdm tells a notebook by the second section, or in later versions by this module. Anywhere else it draws its
        # bars on stderr, where they count as warnings.
        modules = ["ipykernel.zmqshell", *modules]
        config = Config({"HistoryManager": {"enabled": False}, "IPKernelApp": {}})
        options = {"displayhook_class": _Results, "display_pub_class": _Displays, "xmode": "Plain", "colors": "nocolor"}
        self._shell: Any = _Shell.instance(config=config, ipython_dir=scratch, **options)
        self._shell.db = _Store()
        self._shell.run_line_magic("load_ext", "storemagic")
        for name in _KERNEL_MAGICS:
            self._shell.register_magic_function(_do_nothing, "line", name)
        # The sandbox lets no file's mode or time be set, and a copy or a shelf is as good without them.
        vars(shutil).update(copymode=_do_nothing, copystat=_do_nothing)
        vars(os).update(chmod=_do_nothing, system=_skip)
        vars(builtins).update(input=_no_input)
        vars(getpass).update(getpass=_no_input)
        self._streams: tuple[Any, Any] = _Stream("stdout"), _Stream("stderr")
        # A library's log keeps the stream that it finds when it is imported.
        with self._notebooks_streams():
            for module in modules:
                with contextlib.suppress(Exception):
                    importlib.import_module(module)
        self.run("1 / 0", history=False)

    @contextlib.contextmanager
    def _notebooks_streams(self) -> Iterator[None]:
        """A stream that one cell replaces stays replaced in the next."""
        with contextlib.redirect_stdout(self._streams[0]), contextlib.redirect_stderr(self._streams[1]):
            try:
                yield
            finally:
                self._streams = sys.stdout, sys.stderr

    def run(self, source: str, history: bool = True) -> list[dict[str, Any]]:
        """A stream's `output_type` is its name. The supervisor interrupts a cell as Jupyter does, with SIGINT.

        After the outputs come the shell lines that were `skipped`, and whether the sandbox `refused` something.
        """
        global _cell
        _cell = _Cell()
        signal.signal(signal.SIGINT, signal.default_int_handler)
        try:
            with self._notebooks_streams():
                result = self._shell.run_cell(source, store_history=history)
            error = result.error_before_exec or result.error_in_exec
        except KeyboardInterrupt as interrupt:
            error = interrupt
        signal.signal(signal.SIGINT, signal.SIG_IGN)
        if error is not None:
            summary = f"{type(error).__name__}: {str(error)[:300]}".rstrip(": ")
            # A notebook can silence IPython's tracebacks, but its cell has still failed.
            if not any(each["output_type"] == "error" for each in _cell.outputs):
                _cell.add("error", text=summary)
            next(each for each in _cell.outputs if each["output_type"] == "error")["summary"] = summary
        return [*_cell.outputs, {"skipped": _cell.skipped[:_MAX_OUTPUTS], "refused": _is_refusal(error)}]
