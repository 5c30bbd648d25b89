"""What the text in a sheet's cell means, however it was spelt."""

import fnmatch
import functools
import re
import unicodedata
from collections.abc import Iterable

# What is left of a letter that the sheet's code page lacked, or that is not UTF-8.
_LOST_LETTERS = re.compile(r"[?\ufffd\udc80-\udcff]+")
_DECIMAL = re.compile(r"-?\d+([.,])(?:\d{1,2}|\d{4,})")
_GROUPED = re.compile(r"[1-9]\d{0,2}([.,])\d{3}(?:\1\d{3})*(?:(?!\1)[.,]\d+)?")


def plain(text: str) -> str:
    return " ".join(unicodedata.normalize("NFC", text).split()).casefold()


def plain_id(text: str) -> str:
    """A spreadsheet may have taken a number's leading zeros, or given it decimal places. Brightspace adds a #."""
    text = plain(text).lstrip("#'")
    number = re.fullmatch(r"(\d+|\d{1,3}(?:[, ]\d{3})+)(?:[.,]0{1,2})?", text)
    if re.fullmatch(r"\d\.\d+e\+\d\d", text) and len(text) - 5 > int(text[-2:]):
        return f"{float(text):.0f}"
    return (re.sub(r"\D", "", number[1]).lstrip("0") or "0") if number else text


def is_excused(text: str) -> bool:
    return plain(text) in ("ex", "excused", "exempt", "exempted")


def decimal_mark(cells: Iterable[str]) -> str:
    """The point or the comma, if the sheet's numbers show which it uses."""
    marks = {match[1] for cell in cells if (match := _DECIMAL.fullmatch(cell.strip()))}
    return marks.pop() if len(marks) == 1 else ""


def number(text: str, decimal: str = "") -> float | None:
    """None for what is no number, and for 1,000 or 1.000 unless the decimal mark is known."""
    text = re.sub(r"(?<=\d)[\s'’](?=\d{3})", "", text.strip()).lstrip("+")
    if grouped := _GROUPED.fullmatch(text):
        is_one_mark = len(re.findall("[.,]", text)) == 1
        if is_one_mark and not decimal:
            return None
        text = text if is_one_mark and grouped[1] == decimal else text.replace(grouped[1], "")
    is_number = re.fullmatch(r"-?(\d+([.,]\d*)?|[.,]\d+)([eE][+-]?\d{1,2})?", text)
    return float(text.replace(",", ".")) if is_number else None


@functools.cache
def name_words(name: str) -> list[str]:
    """Without case, accents or punctuation, which file names lose. A * stands for letters that a sheet lost."""
    letters = (
        each for each in unicodedata.normalize("NFKD", name.replace("*", " ")) if not unicodedata.combining(each)
    )
    text = _LOST_LETTERS.sub("*", "".join(letters).casefold())
    return re.findall(r"(?:[^\W_]|\*)+", re.sub("['’]", "", text))


def same_name(in_file: str, in_sheet: str) -> bool:
    pattern = "".join(name_words(in_sheet))
    return bool(pattern.strip("*")) and fnmatch.fnmatchcase("".join(name_words(in_file)), pattern)


def could_be_same_person(in_file: str, in_sheet: str) -> bool:
    """Lenient, since names are shortened and changed. It only tells a stranger from the holder of an id."""
    ours, theirs = name_words(in_file), name_words(in_sheet)
    shared = [word for word in ours if any(fnmatch.fnmatchcase(word, pattern) for pattern in theirs)]
    return len(shared) >= min(len(ours), len(theirs)) or any(len(word) > 2 and word.isalpha() for word in shared)


def split_name(name: str) -> tuple[str, str]:
    """First and last. Without a comma, the last word is taken for the last name; nothing is matched on that."""
    if "," in name:
        last, _, first = name.partition(",")
    else:
        first, _, last = name.strip().rpartition(" ")
    return first.strip(), last.strip()
