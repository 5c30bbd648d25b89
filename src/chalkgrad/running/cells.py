"""Running whole cells in a forked IPython shell: for `--rerun`, and for nbgrader's ordinary assignments."""

import contextlib
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from chalkgrad.running.limits import Runaway
from chalkgrad.running.process import Process, Workspace
from chalkgrad.sandboxed.cell_request import CellRequest
from chalkgrad.sandboxed.messages import Frame

_MAX_STOPPED_CELLS = 6


def run_cells(
    workspace: Workspace,
    requests: Mapping[int, CellRequest],
    seconds: float,
    at_end: Callable[[Path], None] | None = None,
) -> dict[int, Any]:
    """Each cell's outputs, as yet untrusted. One that has to be stopped is left out, and the run starts again.

    `at_end` is shown the folder as the last cell left it.
    """
    outputs: dict[int, Any] = {}
    waiting = dict(requests)
    for _ in range(_MAX_STOPPED_CELLS):
        with contextlib.closing(Process(workspace)) as process:
            for index, request in waiting.items():
                process.meter.restart_gently(seconds)
                try:
                    process.send(Frame.RERUN, request.encode())
                    outputs[index] = process.receive()[0].value
                except Runaway as error:
                    outputs[index] = [_stopped(str(error))]
                    del waiting[index]
                    break
                if process.meter.was_interrupted:
                    before = outputs[index] if isinstance(outputs[index], list) else []
                    outputs[index] = [_stopped(f"it ran past the time limit of {seconds:g} s"), *before]
            else:
                if at_end:
                    at_end(process.folder)
                break
    return outputs


def _stopped(why: str) -> dict[str, Any]:
    return {"output_type": "error", "text": f"This cell was stopped: {why}.", "summary": why, "stopped": True}
