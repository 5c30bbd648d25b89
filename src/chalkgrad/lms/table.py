"""A CSV file or a workbook as rows of text. Written back, the cells that were not filled in are as they were."""

import codecs
import csv
import io
import re
import warnings
import zipfile
from collections.abc import Iterator, Sequence
from datetime import datetime
from pathlib import Path
from typing import Any

from chalkgrad.errors import ChalkgradError, UsageError

MAX_BYTES = 50 * 2**20
MAX_CELLS = 2_000_000
_SEPARATORS = ",;\t|"
_OLD_EXCEL = b"\xd0\xcf\x11\xe0"
# What comes along from a chat or a README: a code fence, or the rule under the header of a Markdown table.
_MARKDOWN_LINE = re.compile(r"(`{3,}|~{3,}) ?\w*|[|: ]*-[-|: ]*")


def is_workbook(path: Path) -> bool:
    return path.suffix.lower() == ".xlsx"


def rows_as_file(path: Path, rows: Sequence[Sequence[str | float]]) -> bytes:
    """A table of our own, as a workbook or as CSV. Text stays text: a spreadsheet must not read it as a formula."""
    if is_workbook(path):
        return _new_workbook(rows)
    text = io.StringIO()
    csv.writer(text).writerows(
        [_as_text(cell) if isinstance(cell, str) else f"{cell:g}" for cell in row] for row in rows
    )
    return text.getvalue().encode("utf-8-sig", "replace")


def _as_text(text: str) -> str:
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) or text.startswith(("\t", "\r")) else text


def _new_workbook(rows: Sequence[Sequence[str | float]]) -> bytes:
    from openpyxl import Workbook

    book = Workbook()
    for row, values in enumerate(rows, start=1):
        for column, value in enumerate(values, start=1):
            if isinstance(value, str) and value:
                text = re.sub(r"[\x00-\x08\x0b-\x1f\ud800-\udfff]", "?", value)
                book.worksheets[0].cell(row, column, text).data_type = "s"
            elif value != "":
                book.worksheets[0].cell(row, column, value)
    return _saved(book)


def _saved(book: Any) -> bytes:
    book.save(buffer := io.BytesIO())
    return buffer.getvalue()


def _without(columns: set[int], row: list[str]) -> list[str]:
    return [cell for index, cell in enumerate(row) if index not in columns]


class Table:
    """One way to read a file: with one separator, or one of its worksheets."""

    rows: list[list[str]]
    worksheet = ""

    def cell(self, row: int, column: int | None) -> str:
        return "" if column is None else "".join(self.rows[row][column : column + 1]).strip()

    def fill(self, row: int, column: int, text: str) -> None:
        self.rows[row] += [""] * (column + 1 - len(self.rows[row]))
        self.rows[row][column] = text

    def as_file(self, path: Path, left_out: set[int]) -> bytes:
        """In the format that the path's name asks for, without some columns."""
        raise NotImplementedError


class _Text(Table):
    def __init__(self, text: str, encoding: str, has_mark: bool, separator: str) -> None:
        self._encoding, self._mark, self._separator = encoding, "\ufeff" * has_mark, separator
        self.rows = []
        self._texts: list[str] = []
        lines = list(io.StringIO(text, newline=""))
        reader, start = csv.reader(lines, delimiter=separator, skipinitialspace=True), 0
        for row in reader:
            written = "".join(lines[start : reader.line_num])
            # It stays as an empty row, so that messages count rows as an editor does.
            is_markdown = _MARKDOWN_LINE.fullmatch(written.strip())
            self.rows.append([] if is_markdown else row)
            self._texts.append("" if is_markdown else written)
            start = reader.line_num

    def fill(self, row: int, column: int, text: str) -> None:
        super().fill(row, column, text)
        fields, ending = self._fields(self._texts[row])
        fields += [""] * (column + 1 - len(fields))
        fields[column] = f'"{text}"' if self._separator in text or fields[column][:1] == '"' else text
        self._texts[row] = self._separator.join(fields) + ending

    def _fields(self, text: str) -> tuple[list[str], str]:
        """A row's own text is cut at its separators, so that the other cells keep even their quotes."""
        line, separator = text.rstrip("\r\n"), re.escape(self._separator)
        fields = re.findall(rf'((?: *"(?:[^"]|"")*")?[^{separator}]*){separator}', line + self._separator)
        return fields, text[len(line) :]

    def as_file(self, path: Path, left_out: set[int]) -> bytes:
        if is_workbook(path):
            return _new_workbook([_without(left_out, row) for row in self.rows])
        lines = (self._separator.join(_without(left_out, each)) + end for each, end in map(self._fields, self._texts))
        return (self._mark + "".join(lines)).encode(self._encoding, "surrogateescape")


class _Worksheet(Table):
    def __init__(self, data: bytes, title: str, rows: list[list[str]]) -> None:
        self._data, self.worksheet, self.rows = data, title, rows
        self._filled: dict[tuple[int, int], float | str] = {}

    def fill(self, row: int, column: int, text: str) -> None:
        super().fill(row, column, text)
        self._filled[row + 1, column + 1] = text if text.isalpha() else float(text.replace(",", "."))

    def as_file(self, path: Path, left_out: set[int]) -> bytes:
        if is_workbook(path):
            # A formula would not follow the columns that move, so its value stands in for it.
            book = _open_workbook(self._data, data_only=bool(left_out))
            for (row, column), mark in self._filled.items():
                book[self.worksheet].cell(row, column, mark)
            for index in sorted(left_out, reverse=True):
                book[self.worksheet].delete_cols(index + 1)
            return _saved(book)
        width, text = max(map(len, self.rows)), io.StringIO()
        csv.writer(text).writerows(_without(left_out, row + [""] * (width - len(row))) for row in self.rows if any(row))
        return text.getvalue().encode()


def readings(path: Path) -> list[Table]:
    """Each way in which the file can be read as a table."""
    if not path.is_file():
        raise UsageError(f"There is no file {path}.")
    if path.stat().st_size > MAX_BYTES:
        raise ChalkgradError(f"{path} is over the limit of {MAX_BYTES // 2**20} MB.")
    data = path.read_bytes()
    if data.startswith(_OLD_EXCEL):
        raise ChalkgradError(f"{path} is in Excel's old format, or has a password. Save it as .xlsx or CSV.")
    if zipfile.is_zipfile(io.BytesIO(data)):
        try:
            return list(_worksheets(path, data))
        except ChalkgradError:
            raise
        # openpyxl passes on whatever its parsers raise.
        except Exception as error:
            raise ChalkgradError(f"{path} is no workbook, or is damaged. Save it as .xlsx or CSV.") from error
    import webencodings

    csv.field_size_limit(MAX_BYTES)
    try:
        # Bytes of a code page pass through unchanged, and are never taken for the wrong letters.
        text, encoding = webencodings.decode(data, "utf-8", "surrogateescape")
        has_mark = data.startswith((codecs.BOM_UTF8, codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
        separators = [each for each in _SEPARATORS if each in text] or [","]
        return [_Text(text, encoding.codec_info.name, has_mark, each) for each in separators]
    except (csv.Error, UnicodeError):
        return []


def _open_workbook(data: bytes, **options: bool) -> Any:
    from openpyxl import load_workbook

    with warnings.catch_warnings(action="ignore"):
        return load_workbook(io.BytesIO(data), **options)


def _worksheets(path: Path, data: bytes) -> Iterator[Table]:
    too_large = ChalkgradError(f"{path} unpacks to over the limit of {MAX_BYTES // 2**20} MB or {MAX_CELLS:,} cells.")
    if sum(entry.file_size for entry in zipfile.ZipFile(io.BytesIO(data)).infolist()) > MAX_BYTES:
        raise too_large
    cells = 0
    for sheet in _open_workbook(data, read_only=True, data_only=True).worksheets:
        # Some programs state a worksheet's size wrongly.
        sheet.reset_dimensions()
        rows = []
        for values in sheet.iter_rows(values_only=True):
            if (cells := cells + len(values) + 1) > MAX_CELLS:
                raise too_large
            rows.append([_shown(value) for value in values])
        yield _Worksheet(data, sheet.title, rows)


def _shown(value: object) -> str:
    if isinstance(value, float):
        # Three decimal places could be read as a thousands separator.
        return re.sub(r"(\.\d{3})$", r"\g<1>0", f"{value:.15g}")
    if isinstance(value, datetime):
        return value.isoformat(" ").removesuffix(" 00:00:00")
    return "" if value is None else str(value)
