"""Whole cells in a real IPython shell, with outputs as a kernel gives them. Ordinary nbgrader notebooks run here."""

import builtins
import contextlib
import errno
import fnmatch
import gc
import getpass
import importlib
import multiprocessing.synchronize
import os
import shutil
import signal
import socket
import sys
import threading
from collections.abc import Iterator
from typing import Any, NoReturn

from IPython.core.error import StdinNotImplementedError
from IPython.core.interactiveshell import InteractiveShell
from IPython.utils.text import SList
from traitlets.config import Config

from chalkgrad.sandboxed.cell_outputs import MAX_TEXT, Displays, Results, Stream, shown
from chalkgrad.sandboxed.cell_request import CellRequest
from chalkgrad.sandboxed.figures import draw_figures_once
from chalkgrad.sandboxed.locked_cells import LockedCells

_MAX_SKIPPED = 100
# A kernel has these besides the shell's own. They act on the browser, or on a terminal.
_KERNEL_MAGICS = ("autosave", "clear", "cls", "connect_info", "less", "man", "more", "qtconsole")
# A library loads much of itself at its first use, which would otherwise be paid for once for each student.
_FIRST_USES = {
    "matplotlib.pyplot": """
%matplotlib inline
import matplotlib.pyplot as plt
plt.plot([0, 1], label="a"); plt.scatter([0], [0]); plt.hist([0]); plt.title("a"); plt.legend()
""",
    "pandas": """
import io, pandas
pandas.read_csv(io.StringIO("a,b\\nx,1.5")).groupby("a").mean().describe()
""",
}

_skipped: list[str] = []


def _skip(command: Any) -> int:
    _skipped.append(str(command)[:200])
    shown.write("stdout", f"[not run: {command}]\n")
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


def _adapt_libraries() -> None:
    draw_figures_once()
    # The sandbox lets no file's mode or time be set, and a copy or a shelf is as good without them.
    vars(shutil).update(copymode=_do_nothing, copystat=_do_nothing)
    vars(os).update(chmod=_do_nothing, system=_skip)
    vars(builtins).update(input=_no_input)
    vars(getpass).update(getpass=_no_input)
    # These live in /dev/shm, which all students would share. ThreadPool takes one, and in one process a thread's will do.
    for name in ("Lock", "RLock", "Semaphore", "BoundedSemaphore"):
        setattr(multiprocessing.synchronize, name, lambda *args, ctx, name=name: getattr(threading, name)(*args))


class _Store(dict[str, Any]):
    """What `%store` and `%cd` remember. IPython's own is a folder that every student would share."""

    def keys(self, pattern: str = "*") -> list[str]:  # type: ignore[override]
        return fnmatch.filter(self, pattern)


class _Shell(InteractiveShell):
    def enable_gui(self, gui: Any = None) -> None:
        """`%matplotlib` asks for an event loop, and figures here need none."""

    def system(self, cmd: str) -> None:
        _skip(cmd)

    def getoutput(self, cmd: str, *args: Any, **kwargs: Any) -> SList:
        _skip(f"$({cmd})")
        return SList()

    def _showtraceback(self, etype: Any, evalue: Any, stb: list[str]) -> None:
        shown.add("error", text=self.InteractiveTB.stb2text(stb)[-MAX_TEXT:])


class Kernel:
    """Made once, in the fork server, with the `modules` that every student is expected to import."""

    def __init__(self, modules: list[str], scratch: str) -> None:
        os.environ.update(NBGRADER_EXECUTION="autograde", MPLBACKEND="module://matplotlib_inline.backend_inline")
        # tqdm tells a notebook by the second section, or in later versions by this module. Anywhere else it draws its
        # bars on stderr, where they count as warnings.
        modules = ["ipykernel.zmqshell", *modules]
        config = Config({"HistoryManager": {"enabled": False}, "IPKernelApp": {}})
        options = {"displayhook_class": Results, "display_pub_class": Displays, "xmode": "Plain", "colors": "nocolor"}
        shell: Any = _Shell.instance(config=config, ipython_dir=scratch, **options)
        self._shell = shell
        self._shell.db = _Store()
        self._shell.run_line_magic("load_ext", "storemagic")
        for name in _KERNEL_MAGICS:
            self._shell.register_magic_function(_do_nothing, "line", name)
        _adapt_libraries()
        self._streams: tuple[Any, Any] = Stream("stdout"), Stream("stderr")
        # A library's log keeps the stream that it finds when it is imported.
        with self._notebooks_streams():
            for module in modules:
                with contextlib.suppress(Exception):
                    importlib.import_module(module)
            names = set(self._shell.user_ns)
            for source in ("1 / 0", *(use for module, use in _FIRST_USES.items() if module in sys.modules)):
                self._shell.run_cell(source)
        # Or the flush would look through all the libraries for garbage.
        gc.freeze()
        self._shell.displayhook.flush()
        for name in self._shell.user_ns.keys() - names:
            del self._shell.user_ns[name]
        shown.take()
        self._locked = LockedCells(self._shell)

    @contextlib.contextmanager
    def _notebooks_streams(self) -> Iterator[None]:
        """A stream that one cell replaces stays replaced in the next."""
        with contextlib.redirect_stdout(self._streams[0]), contextlib.redirect_stderr(self._streams[1]):
            try:
                yield
            finally:
                self._streams = sys.stdout, sys.stderr

    def run(self, message: str) -> list[dict[str, Any]]:
        """The outputs of a `CellRequest`. The supervisor interrupts a cell as Jupyter does, with SIGINT.

        After them come the shell lines that were `skipped`, whether the sandbox `refused` something, any package that
        is `missing`, the builtins that were `rebound`, and what `LockedCells.run` has to say.
        """
        request = CellRequest.decode(message)
        remarks: dict[str, Any] = {}
        outputs: list[dict[str, Any]] = []
        _skipped.clear()
        signal.signal(signal.SIGINT, signal.default_int_handler)
        try:
            with self._notebooks_streams():
                if request.locked:
                    error = self._locked.run(request, outputs, remarks)
                else:
                    result = self._shell.run_cell(request.source, store_history=True)
                    error = result.error_before_exec or result.error_in_exec
        except KeyboardInterrupt as interrupt:
            error = interrupt
        finally:
            remarks["rebound"] = self._locked.restore_builtins(request.own_names)
        signal.signal(signal.SIGINT, signal.SIG_IGN)
        outputs += shown.take()
        if error is not None:
            summary = f"{type(error).__name__}: {str(error)[:300]}".rstrip(": ")
            # A notebook can silence IPython's tracebacks, but its cell has still failed.
            if not any(each["output_type"] == "error" for each in outputs):
                outputs.append({"output_type": "error", "text": summary})
            next(each for each in outputs if each["output_type"] == "error")["summary"] = summary
        missing = str(error.name or "") if isinstance(error, ModuleNotFoundError) else ""
        remarks |= {"skipped": _skipped[:_MAX_SKIPPED], "refused": _is_refusal(error), "missing": missing}
        return [*outputs, remarks]
