"""Which column of an LMS's sheet an assignment's marks go into."""

import re
from collections import Counter

from chalkgrad.errors import ChalkgradError
from chalkgrad.lms.cells import is_excused, plain
from chalkgrad.lms.sheet import Column, Sheet

# Blackboard writes these where an attempt waits for its mark, with any earlier mark in brackets.
_WAITING = re.compile(r"(?:needs grading|needs marking|in progress)\s*(?:\((.*)\))?", re.I)
_PERCENT = re.compile("percent|prozent|pourcent|porcent|procent|%", re.I)
_COMMON_WORDS = {"assignment", "homework", "hw", "lab", "notebook", "problem", "set", "ps", "pset", "exercise", "week"}


def entry_in(cell: str) -> str:
    """What a cell holds, without the LMS's words for work that waits."""
    waiting = _WAITING.fullmatch(" ".join(cell.split()))
    return (waiting[1] or "").strip() if waiting else cell


def _words(text: str) -> list[str]:
    return [word.lstrip("0") or "0" for word in re.findall(r"[^\W\d_]+|\d+", text.casefold())]


def _topic(name: str) -> set[str]:
    return {word for word in _words(name) if not word.isdigit()} - _COMMON_WORDS


def _names(title: str, name: str) -> bool:
    """Whether a title has all of an assignment's words, or is its topic alone: `Logistic` for 08_logistic."""
    words, topic = set(_words(title)), _topic(name)
    return set(_words(name)) <= words or (bool(topic) and words - _COMMON_WORDS == topic)


def _named(titles: dict[int, str], name: str, others: list[str]) -> list[int]:
    """The columns with an assignment's very words, or else those that name it and no assignment of a longer name."""
    longer = [other for other in others if set(_words(other)) > set(_words(name))]
    return [index for index, title in titles.items() if _words(title) == _words(name)] or [
        index
        for index, title in titles.items()
        if _names(title, name) and not any(_names(title, each) for each in longer)
    ]


def named_columns(sheet: Sheet, names: list[str]) -> dict[int, str]:
    """The assignment of each column whose title leaves no doubt."""
    titles = {each.index: each.title for each in sheet.columns} or dict(enumerate(sheet.titles))
    found = {name: _named(titles, name, names) for name in names}
    claims = Counter(index for indexes in found.values() for index in indexes)
    return {indexes[0]: name for name, indexes in found.items() if len(indexes) == 1 == claims[indexes[0]]}


def choose_column(sheet: Sheet, name: str, title: str | None, others: list[str]) -> Column:
    """The first rule that fits any column decides, and it must fit exactly one. `others` are the course's assignments."""
    columns = sheet.columns
    if title:
        header = plain(re.sub(r"\s*(\(\d+\)|\[.*\|\d+|Points Grade.*)$", "", title))
        rules = [
            [each for each in columns if plain(sheet.titles[each.index]) == plain(title)],
            [each for each in columns if plain(each.title) == header or _words(each.title) == _words(title)],
            [each for each in columns if set() < set(_words(title)) <= set(_words(each.title))],
        ]
    else:
        topic = _topic(name)
        named = _named({each.index: each.title for each in columns}, name, others)
        unused = [
            each
            for each in columns
            if not _holds_marks(sheet, each) and not any(_names(each.title, other) for other in others)
        ]
        rules = [
            [each for each in columns if each.index in named],
            # Moodle's worksheet is one assignment's, and its ids fit no other.
            columns if sheet.system == "Moodle" else [],
            [each for each in unused if topic and topic <= set(_words(each.title))],
            unused if len(columns) == 1 else [],
        ]
    found = next(filter(None, rules), [])
    if len(found) != 1:
        cause = f"Several titles fit {title or name}" if found else f"No title names {title or name}"
        if not found and not title and len(columns) == 1 and _holds_marks(sheet, columns[0]):
            cause += ", and the only column holds marks already"
        shown = found or columns
        is_repeated = len({each.title for each in shown}) < len(shown)
        titles = ", ".join(repr(sheet.titles[each.index] if is_repeated else each.title) for each in shown) or "none"
        raise ChalkgradError(
            f"{cause}. Say with --column which column of the {sheet.system} sheet to fill. It has: {titles}."
        )
    return _with_points(sheet, found[0])


def _holds_marks(sheet: Sheet, column: Column) -> bool:
    cells = (sheet.table.cell(person.row, column.index) for person in sheet.read_people())
    return any(plain(entry_in(cell)) not in ("", "n/a", "-") and not is_excused(cell) for cell in cells)


def _with_points(sheet: Sheet, column: Column) -> Column:
    # What a number means under Blackboard's other displays is not documented. Out of 100, a percentage is the score.
    is_percent = _PERCENT.search(column.display)
    if column.points != 100 if is_percent else re.search("letter|text|complete", column.display, re.I):
        raise ChalkgradError(
            f"Blackboard shows {column.title!r} as {column.display}, so it might not read a mark as points. "
            "Set the column's Primary Display to Score, and download the sheet again."
        )
    if column.points and column.points > 0:
        return column
    where = {"Canvas": "Points Possible row", "Moodle": "Maximum Grade column"}.get(sheet.system, "header")
    holds = f"holds {column.out_of!r}" if column.out_of else "has no number"
    advice = "Export it again"
    if column.points is None and re.fullmatch(r"\d+[.,]\d{3}", column.out_of):
        advice = "That could have decimals or thousands: write it without the separator"
    raise ChalkgradError(
        f"The sheet does not say how many points {column.title!r} is out of: its {where} {holds}. {advice}."
    )
