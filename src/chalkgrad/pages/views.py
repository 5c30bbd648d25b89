"""Marks as a student reads them, in plain text and in HTML."""

import html
import itertools
import re
import textwrap
from collections.abc import Callable

from chalkgrad.marks import CheckMark, ExerciseMark, Marks, WrittenAnswer, mark_text

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def printable(text: str) -> str:
    """Students' exception messages and file names must not steer a terminal."""
    return _CONTROL.sub("?", text)


def causes(exercise: ExerciseMark) -> list[tuple[list[CheckMark], str]]:
    """The failed checks that share a cause, with the fullest advice that any of them got. Advice comes first."""
    groups: dict[str, list[CheckMark]] = {}
    for check in exercise.checks:
        if not check.passed:
            groups.setdefault(check.misconception or check.advice, []).append(check)
    found = [(checks, max((check.advice for check in checks), key=len)) for checks in groups.values()]
    return sorted(found, key=lambda each: not each[1])


def _out_of(mark: ExerciseMark | WrittenAnswer) -> str:
    return f"{mark_text(mark.points)}{' (bonus)' if mark.bonus else '' if mark.points else ' (practice)'}"


def failure(checks: list[CheckMark]) -> str:
    """Of checks that share a cause. A description says what a right answer does, so it is quoted."""
    which = f"{len(checks)} checks, first" if checks[1:] else "the check"
    reason = checks[0].reason
    return f"Failed {which} “{checks[0].description}”{reason and ': '}{reason}{'' if reason.endswith('?') else '.'}"


def exercise_text(exercise: ExerciseMark) -> str:
    lines = [f"{exercise.name}  {mark_text(exercise.earned)} / {_out_of(exercise)}"]
    if not exercise.answered:
        return f"{lines[0]}\n  Not answered."
    if exercise.passed:
        lines += [f"  ok    {check.description}." for check in exercise.checks]
    for place, (checks, advice) in enumerate(causes(exercise)):
        # Several checks with no advice of their own are mostly lost to the slip that has been explained.
        said = f"Failed {len(checks)} more checks." if place and checks[1:] and not advice else failure(checks)
        lines += [textwrap.indent(each, "  ") for each in (advice, said) if each]
    if exercise.note:
        lines.append(f"  note  {exercise.note}")
    return printable("\n".join(lines))


def notes(marks: Marks) -> list[str]:
    return [printable(note) for note in (*marks.attention, *marks.repairs)]


def marks_text(marks: Marks) -> str:
    blocks = ["\n".join(f"note  {note}" for note in notes(marks)), *map(exercise_text, marks.exercises)]
    for answer in (*marks.withheld, *marks.written):
        state = "Its mark is not shown yet." if answer in marks.withheld else "Waits for a person to mark it."
        state = state if answer.answered else "Not answered."
        blocks.append(f"{answer.name}  {'?' if answer.answered else 0} / {_out_of(answer)}\n  {state}")
    blocks.append(f"{marks.assignment}: {mark_text(marks.earned)} / {mark_text(marks.points)} from the graders")
    return "\n\n".join(filter(None, blocks))


def inline_html(text: str) -> str:
    """Escaped text with `code` set as code. The class stops MathJax from acting on it."""
    shown = re.sub(r"`([^`]+)`", r"<code>\1</code>", html.escape(" ".join(printable(text).split())))
    return f'<span class="tex2jax_ignore">{shown}</span>'


def lines_html(text: str, line_html: Callable[[str], str] = inline_html) -> str:
    """Advice or a comment, line for line. Indented lines are code."""
    blocks = []
    for is_code, lines in itertools.groupby(
        printable(text).split("\n"), key=lambda line: line.startswith(("  ", "\t"))
    ):
        if is_code:
            code = html.escape(textwrap.dedent("\n".join(lines)))
            blocks.append(f'<pre style="margin:4px 0;white-space:pre-wrap">{code}</pre>')
        else:
            blocks += [f"<div>{line_html(line) if line else '<br>'}</div>" for line in lines]
    return "".join(blocks)


def _check_html(check: CheckMark) -> str:
    colour, verdict = ("#00695c", "✓ ok") if check.passed else ("#b3400b", "✗ lost")
    return (
        f'<div style="display:flex;gap:12px;padding:3px 0"><b style="flex:0 0 4em;color:{colour}">{verdict}</b>'
        f'<span style="flex:0 0 3.5em">{mark_text(check.points * check.passed)} / {mark_text(check.points)}</span>'
        f"<div>{inline_html(f'{check.description}.' if check.passed else failure([check]))}</div></div>"
    )


def exercise_html(exercise: ExerciseMark) -> str:
    rows = []
    for checks, advice in causes(exercise):
        if advice:
            rows.append(f'<div style="margin-top:4px;padding:4px 8px;background:#fff4d6">{lines_html(advice)}</div>')
        rows += map(_check_html, checks)
    rows += [_check_html(check) for check in exercise.checks if check.passed]
    note = f"<p><i>{inline_html(exercise.note)}</i></p>" if exercise.note else ""
    title = f"<b><code>{exercise.name}</code> {mark_text(exercise.earned)} / {_out_of(exercise)}</b> from the graders"
    return f'<div class="chalkgrad-marks" style="margin-bottom:1.5em">{title}{"".join(rows)}{note}</div>'


def notes_html(marks: Marks) -> str:
    items = "".join(f"<li>{inline_html(note)}</li>" for note in notes(marks))
    return items and f'<div class="alert alert-info"><b>Notes on this submission</b><ul>{items}</ul></div>'
