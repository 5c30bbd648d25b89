"""A marks sheet from an LMS, as a spreadsheet may have saved it again. Only the cells that are filled in change."""

import csv
import io
import json
import re
from dataclasses import dataclass
from pathlib import Path

from chalkgrad.errors import ChalkgradError, UsageError

MAX_BYTES = 50 * 2**20
_ROWS_ABOVE_HEADER = 30
_CANVAS_TITLE = re.compile(r"(.+) \(\d+\)")
_BLACKBOARD_TITLE = re.compile(r"(.+?)\s*\[[^\]\d]*([\d.,]+)[^\]]*\]\s*\|\d+")
_PARTICIPANT = re.compile(r"\D+?(\d+)")
_ID_HEADERS = ("id", "sis user id", "sis login id", "username", "student id", "email address", "id number")


@dataclass(frozen=True)
class Column:
    index: int
    title: str
    out_of: str


@dataclass(frozen=True)
class Person:
    row: int
    label: str
    id: str
    """The id in the LMS's download."""
    other_ids: list[str]


def plain(text: str) -> str:
    return " ".join(text.split()).casefold()


def number(text: str) -> float | None:
    text = text.strip()
    return float(text.replace(",", ".")) if re.fullmatch(r"\d+([.,]\d*)?([eE][+-]?\d{1,2})?", text) else None


class Sheet:
    def __init__(self, path: Path) -> None:
        if not path.is_file():
            raise UsageError(f"There is no file {path}.")
        if path.stat().st_size > MAX_BYTES:
            raise ChalkgradError(f"{path} is over the limit of {MAX_BYTES // 2**20} MB.")
        data = path.read_bytes()
        # Goes by the byte-order mark. Bytes of any other code page pass through unchanged.
        self._encoding = json.detect_encoding(data)
        csv.field_size_limit(MAX_BYTES)
        try:
            lines = list(io.StringIO(data.decode(self._encoding, "surrogateescape"), newline=""))
            # Read with the wrong separator, a header can still look right, but it has fewer columns.
            if self._read(lines, max(",;\t|", key=lambda separator: self._read(lines, separator))):
                return
        except (csv.Error, UnicodeError):
            pass
        raise ChalkgradError(
            f"{path} is no marks sheet that chalkgrad knows. It must be CSV, with Canvas's Student and ID columns, "
            "Blackboard's Username column, or the Identifier column of Moodle's grading worksheet."
        )

    def _read(self, lines: list[str], separator: str) -> int:
        """Returns the number of columns in the LMS's header, or 0 if there is none."""
        self._separator = separator
        self.rows: list[list[str]] = []
        self._texts: list[str] = []
        reader, start = csv.reader(lines, delimiter=self._separator), 0
        for row in reader:
            self.rows.append(row)
            self._texts.append("".join(lines[start : reader.line_num]))
            start = reader.line_num
        return next((len(row) for index, row in enumerate(self.rows[:_ROWS_ABOVE_HEADER]) if self._recognise(index)), 0)

    def cell(self, row: int, column: int) -> str:
        return "".join(self.rows[row][column : column + 1]).strip()

    def _recognise(self, header: int) -> bool:
        """Whether this row is an LMS's header. If so, read the sheet's people and columns."""
        titles = [cell.strip() for cell in self.rows[header]]
        names = [plain(title) for title in titles]
        body = [row for row in range(header + 1, len(self.rows)) if any(cell.strip() for cell in self.rows[row])]
        matches = {index: match for index, title in enumerate(titles) if (match := _BLACKBOARD_TITLE.fullmatch(title))}
        if "student" in names and "id" in names:
            self.system, key, label = "Canvas", names.index("id"), names.index("student")
            points = next((row for row in body if plain(self.cell(row, label)) == "points possible"), None)
            self.columns = [
                Column(index, match[1], "" if points is None else self.cell(points, index))
                for index, title in enumerate(titles)
                if (match := _CANVAS_TITLE.fullmatch(title))
            ]
        elif matches or ("username" in names and "identifier" not in names):
            # Where the headers are translated, the username is still the third column.
            self.system = "Blackboard"
            key = label = names.index("username") if "username" in names else 2
            self.columns = [Column(index, match[1], match[2]) for index, match in matches.items()]
        elif found := self._moodle_columns(names, body):
            self.system, key, label = "Moodle", found[0], found[0] + 1
            first = next((row for row in body if _PARTICIPANT.fullmatch(self.cell(row, key))), body[0])
            self.columns = [Column(index, titles[index], self.cell(first, index + 1)) for index in found[1]]
            if "maximum grade" in names:
                self.columns = [Column(found[1][0], "Grade", self.cell(first, names.index("maximum grade")))]
        else:
            return False
        others = [index for index, name in enumerate(names) if name in _ID_HEADERS and name != "id"]
        self.people = []
        for row in (row for row in body if self.cell(row, key)):
            match = _PARTICIPANT.fullmatch(self.cell(row, key)) if self.system == "Moodle" else None
            # A spreadsheet may have given a numeric id decimal places.
            lms_id = match[1] if match else re.sub(r"^(\d+)[.,]0+$", r"\1", self.cell(row, key))
            self.people.append(Person(row, self.cell(row, label), lms_id, [self.cell(row, index) for index in others]))
        return True

    def _moodle_columns(self, names: list[str], body: list[int]) -> tuple[int, list[int]] | None:
        """Moodle translates its headers. In any language the grade stands before the maximum, which is in every row."""
        if not body or sum(map(bool, names)) < 3:
            return None
        key = names.index("identifier") if "identifier" in names else next(i for i, name in enumerate(names) if name)
        if "identifier" in names and "grade" in names:
            return key, [names.index("grade")]
        if not _PARTICIPANT.fullmatch(self.cell(body[0], key)) or _PARTICIPANT.fullmatch(names[key]):
            return None
        people = [row for row in body if _PARTICIPANT.fullmatch(self.cell(row, key))]
        values = [{self.cell(row, index) for row in people} for index in range(len(names))]
        is_maximum = [len(each) == 1 and bool(number(min(each))) for each in values]
        is_grade = [all(not text or number(text) is not None for text in each) for each in values]
        grades = [index for index in range(key + 1, len(names) - 1) if is_grade[index] and is_maximum[index + 1]]
        return (key, grades) if grades else None

    def fill(self, row: int, column: Column, mark: float) -> None:
        text = f"{mark:.2f}"
        cells = [column.out_of, *(cell for each in self.rows[:_ROWS_ABOVE_HEADER] for cell in each)]
        if any(re.fullmatch(r"\s*\d+,\d{1,2}\s*", cell) for cell in cells):
            text = text.replace(".", ",")
        # The row's own text is cut at its separators, so that the other cells keep even their quotes.
        line = self._texts[row].rstrip("\r\n")
        separator = re.escape(self._separator)
        fields = re.findall(rf'((?:"(?:[^"]|"")*")?[^{separator}]*){separator}', line + self._separator)
        fields += [""] * (column.index + 1 - len(fields))
        fields[column.index] = f'"{text}"' if self._separator in text or fields[column.index][:1] == '"' else text
        self._texts[row] = self._separator.join(fields) + self._texts[row][len(line) :]

    def to_bytes(self) -> bytes:
        return "".join(self._texts).encode(self._encoding, "surrogateescape")
