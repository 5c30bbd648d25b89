"""The notebook's last cell."""

from __future__ import annotations

import sys
import textwrap

from chalkgrad.selfcheck.session import Session


def progress() -> None:
    """Print where each exercise stands, by the last run of its check."""
    session = Session.of(sys._getframe(1).f_globals)
    verdicts = {name: session.verdict(name) for name in session.exercises}
    passed = [name for name, verdict in verdicts.items() if verdict and not verdict.problem]
    print(f"Progress: {len(passed)} of {len(verdicts)} exercises pass their checks.\n")
    for name, verdict in verdicts.items():
        if changed := session.changed_since_check(name):
            sign, state = "?", f"{'' if name in changed else f'`{changed[0]}` has '}changed since its check was run"
        elif verdict is None:
            sign, state = "?", "not checked yet"
        elif verdict.problem:
            sign, state = "·" if verdict.is_blank else "✗", textwrap.shorten(verdict.problem, 70, placeholder=" ...")
        else:
            sign, state = "✓", "only its form is checked here" if session.about(name).get("secret") else ""
        print(f"  {sign} {name:{max(map(len, verdicts))}}  {state}".rstrip())
    if written := session.record.get("written"):
        print(
            f"\nThere {'is also a question' if written == 1 else f'are also {written} questions'} that a person marks.",
            end="",
        )
    print("\nHidden checks give the marks. Before you hand in, restart the kernel, run all cells and save.")
