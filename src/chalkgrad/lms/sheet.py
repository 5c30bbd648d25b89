"""The people and the mark columns of a sheet: an LMS's own, or any list of ids."""

import itertools
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from chalkgrad.errors import ChalkgradError
from chalkgrad.lms.cells import decimal_mark, number, plain, plain_id, split_name
from chalkgrad.lms.table import Table, readings

_ROWS_ABOVE_HEADER = 30
_CANVAS_TITLE = re.compile(r"(.+?)\s*\(\d+\)")
_BLACKBOARD_TITLE = re.compile(r"(.+?)\s*\[[^\]\d]*(\d[\d.,\s]*)([^\]]*)\]\s*\|\d+")
_BRIGHTSPACE_TITLE = re.compile(r"(.+?)\s+Points\s+Grade(?:\s*<.*?MaxPoints:\s*([\d.,]+).*>|\s*<.*>)?", re.I)
_PARTICIPANT = re.compile(r"\D+?(\d+)")
_EMAIL = re.compile(r"[^@\s]+@[^@\s]+")
_DRAFT = re.compile("draft|entwurf|brouillon|borrador|bozza|rascunho|concept|utkast", re.I)
_NUMBER_OR_DATE = re.compile(r"^\d+$|\d[-/.:]\d")
# Titles in lower case, without spaces or punctuation. Where there are several, the earlier is preferred.
_IDS = ("canvasuserid", "identifier", "id", "canvasid", "lmsuserid", "lmsid", "userid", "participant")
_ALIASES = (
    *("username", "orgdefinedid", "studentid", "studentnumber", "sisuserid", "sisloginid", "loginid", "login"),
    *("netid", "sid", "idnumber", "emailaddress", "email", "userid"),
)
_NAMES = ("fullname", "name", "studentname", "student", "vollständigername")
_CANVAS_OWN = (
    "student",
    "lastname",
    "firstname",
    "id",
    "sisuserid",
    "sisloginid",
    "integrationid",
    "rootaccount",
    "section",
)
_GROUPS = ("groupname", "group", "teamname", "team", "gruppe", "groupe", "grupo", "gruppo", "groep", "grupa", "grupp")


@dataclass(frozen=True)
class Column:
    index: int
    title: str
    out_of: str
    points: float | None
    """None if `out_of` is no number, or could be two."""
    display: str = ""
    """Blackboard's word for how it shows the marks."""


@dataclass(frozen=True)
class Person:
    row: int
    id: str
    """From the sheet's main id column. In an LMS's own sheet, this is the id in its download."""
    aliases: tuple[str, ...]
    first: str
    last: str
    group: str
    is_draft: bool | None = None
    """Moodle's worksheet tells work that was uploaded and never submitted. None if the sheet does not say."""

    @property
    def name(self) -> str:
        return f"{self.first} {self.last}".strip()

    @property
    def label(self) -> str:
        return self.name or self.id


class Sheet:
    """A table, read from one row as its header. The header is -1 for a table that has none."""

    def __init__(self, path: Path, table: Table, header: int) -> None:
        self.path, self.table = path, table
        self.titles = [cell.strip() for cell in table.rows[header]] if header >= 0 else []
        self.keys = [re.sub(r"[\W_]", "", title.casefold()) for title in self.titles]
        self.body = [row for row in range(header + 1, len(table.rows)) if any(map(str.strip, table.rows[row]))]
        self.decimal = decimal_mark(cell for row in self.body[:200] for cell in table.rows[row])
        self.system, self.columns = "", list[Column]()
        self.id_column, self._name_column = self.find(*_IDS), self.find(*_NAMES)
        self.group_column = self.find(*_GROUPS)
        for recognise in (self._canvas, self._brightspace, self._blackboard, self._moodle):
            if not self.system:
                recognise()
        if self.id_column is None:
            self.id_column = self.find(*_ALIASES, "student", "member")
        self.has_titled_ids = self.id_column is not None
        if self.id_column is None:
            cells = [(index, cell) for row in self.body[:1] for index, cell in enumerate(table.rows[row])]
            used = [index for index, cell in cells if cell.strip() and ":" not in cell]
            self.id_column = min(used, key=lambda index: index == self.group_column, default=0)

    def find(self, *keys: str) -> int | None:
        return next((self.keys.index(key) for key in keys if key in self.keys), None)

    def _titled(self, pattern: re.Pattern[str]) -> dict[int, re.Match[str]]:
        return {index: match for index, title in enumerate(self.titles) if (match := pattern.fullmatch(title))}

    def _add_column(self, index: int, title: str, out_of: str, is_english: bool = False, display: str = "") -> None:
        """In an English header, which no spreadsheet rewrites, 1,000 is a thousand."""
        decimal = "." if is_english and "," in out_of else self.decimal
        self.columns.append(Column(index, title, out_of.strip(), number(out_of, decimal), display.strip()))

    def _canvas(self) -> None:
        names = [index for key in ("student", "lastname", "firstname") if (index := self.find(key)) is not None]
        if names and "id" in self.keys and (self._titled(_CANVAS_TITLE) or self.find("sisuserid", "sisloginid")):
            self.system, self.id_column = "Canvas", self.find("id")
            # In any language, the points are in a row of numbers that has a label and no id, above the students.
            cell, columns = self.table.cell, self._titled(_CANVAS_TITLE)
            above = itertools.takewhile(lambda row: not cell(row, self.id_column), self.body)
            labelled = [row for row in above if any(cell(row, index) for index in names)]
            titled = [row for row in self.body if any(plain(cell(row, index)) == "points possible" for index in names)]
            rows = titled or [row for row in labelled if any(number(cell(row, index), ".") for index in columns)]
            for index, match in columns.items():
                self._add_column(index, match[1], cell(rows[0], index) if len(rows) == 1 else "")
        elif "canvasuserid" in self.keys:
            self.system = "Canvas"

    def _brightspace(self) -> None:
        columns, key = self._titled(_BRIGHTSPACE_TITLE), self.find("orgdefinedid", "username")
        if key is not None and (columns or self.find("endoflineindicator", "orgdefinedid") is not None):
            self.system, self.id_column = "Brightspace", key
            for index, match in columns.items():
                self._add_column(index, match[1], match[2] or "", is_english=True)

    def _blackboard(self) -> None:
        if columns := self._titled(_BLACKBOARD_TITLE):
            # Where the headers are translated, the username is still the third column.
            self.system, self.id_column = "Blackboard", self.keys.index("username") if "username" in self.keys else 2
            for index, match in columns.items():
                self._add_column(index, match[1], match[2], "total pts" in match[0].casefold(), match[3])

    def _moodle(self) -> None:
        """Moodle translates its headers. In any language the grade stands before the maximum, which is in every row."""
        key = self.find("identifier", *filter(None, self.keys))
        cell = self.table.cell
        people = [row for row in self.body if _PARTICIPANT.fullmatch(cell(row, key))]
        if key is None or not people or _PARTICIPANT.fullmatch(self.keys[key]):
            return
        grade, maximum = self.find("grade"), self.find("maximumgrade")
        if "identifier" in self.keys:
            if grade is not None:
                self._add_column(grade, "Grade", cell(people[0], grade + 1 if maximum is None else maximum))
        elif people[0] == self.body[0] and len({cell(row, key).rstrip("0123456789") for row in people}) == 1:
            values = [{cell(row, index) for row in people} for index in range(len(self.keys))]
            for index in range(key + 1, len(values) - 1):
                is_grade = all(not text or number(text, ".") is not None for text in values[index])
                if is_grade and len(values[index + 1]) == 1 and number(min(values[index + 1]), "."):
                    self._add_column(index, self.titles[index], min(values[index + 1]))
            if self.columns and self._name_column is None and any(" " in text for text in values[key + 1]):
                self._name_column = key + 1 if len(values[key + 1]) > len(people) / 2 else None
        if self.columns or "identifier" in self.keys:
            self.system, self.id_column = "Moodle", key

    def read_people(self) -> list[Person]:
        cell = self.table.cell
        columns = [index for index, key in enumerate(self.keys) if key in _ALIASES]
        if not self.system and self.id_column is not None:
            columns.append(self.id_column)
        if self.system == "Moodle":
            # Its titles are translated, and its first column of addresses is the students' own.
            mails = [i for i in range(len(self.keys)) if any(_EMAIL.fullmatch(cell(row, i)) for row in self.body)]
            columns += mails[:1]
        # Canvas gives its row of points no id, and Brightspace may leave either of its two empty.
        rows = [row for row in self.body if any(cell(row, index).strip("#") for index in (self.id_column, *columns))]
        aliases = {row: list(dict.fromkeys(cell(row, index).lstrip("#") for index in columns)) for row in rows}
        holders = Counter(
            alias for _, alias in {(cell(row, self.id_column), each) for row in rows for each in aliases[row]}
        )
        first, last = self.find("firstname", "givenname"), self.find("lastname", "surname", "familyname")
        status = self.find("status", "statut", "estado", "stato") if self.system == "Moodle" else None
        people = []
        for row in rows:
            name = split_name(cell(row, self._name_column if self._name_column != self.id_column else None))
            name = name if last is None else (cell(row, first), cell(row, last))
            text = cell(row, self.id_column)
            participant = _PARTICIPANT.fullmatch(text) if self.system == "Moodle" else None
            # What several people share, such as a dash for "none", identifies nobody.
            own = tuple(each for each in aliases[row] if holders[each] == 1 and each.strip("-0") and each.isprintable())
            is_draft = None if status is None else bool(_DRAFT.match(cell(row, status)))
            lms_id = plain_id(participant[1] if participant else text)
            people.append(Person(row, lms_id, own, *name, cell(row, self.group_column), is_draft))
        return people

    def other_marks(self, column: Column) -> set[int]:
        """The columns to leave out of an upload: an LMS takes their stale cells for changes, and reverts newer marks."""
        others = {each.index for each in self.columns}
        if self.system == "Canvas":
            last = self.find("section") or 0
            others |= {index for index, key in enumerate(self.keys) if index > last and key not in _CANVAS_OWN}
        return set() if self.system == "Moodle" else others - {column.index}

    def fill(self, row: int, column: Column, mark: float) -> None:
        decimal = self.decimal or decimal_mark([column.out_of]) or "."
        self.table.fill(row, column.index, f"{mark:.2f}".replace(".", decimal))


def read_sheet(path: Path) -> Sheet | None:
    """The best reading: an LMS's header, then one with a title for its ids, then the widest."""
    sheets = [sheet for table in readings(path) for sheet in _candidates(path, table)]

    def kind(sheet: Sheet) -> tuple[bool, ...]:
        return bool(sheet.columns), bool(sheet.system), sheet.has_titled_ids, bool(sheet.body)

    def width(sheet: Sheet) -> int:
        """With the wrong separator a header can still look right, but it has fewer columns."""
        return len(list(filter(None, sheet.keys))) or sum(map(bool, sheet.table.rows[sheet.body[0]]))

    best = max(sheets, key=lambda sheet: (kind(sheet), width(sheet)), default=None)
    rivals = {each.table.worksheet for each in sheets if best and kind(each) == kind(best) and each.has_titled_ids}
    if len(rivals) > 1:
        names = ", ".join(map(repr, sorted(rivals)))
        raise ChalkgradError(
            f"{path} has several worksheets that list students ({names}). Save the one to use by itself."
        )
    return best


def _candidates(path: Path, table: Table) -> Iterator[Sheet]:
    """Any row near the top may be the header. If the first row of two cells holds a number, there may be none."""
    rows = [
        index for index, row in enumerate(table.rows[:_ROWS_ABOVE_HEADER]) if sum(map(bool, map(str.strip, row))) > 1
    ]
    if not rows:
        lone = (Sheet(path, table, index) for index in range(len(table.rows[:_ROWS_ABOVE_HEADER])))
        yield from (sheet for sheet in lone if sheet.has_titled_ids)
    for index in rows:
        sheet = Sheet(path, table, index)
        if sheet.has_titled_ids or not any(_NUMBER_OR_DATE.search(title) for title in sheet.titles):
            yield sheet
        elif index == rows[0]:
            yield Sheet(path, table, -1)
