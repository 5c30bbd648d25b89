"""Times, as people and their LMSs spell them. What could be two times is refused."""

import re
from datetime import UTC, datetime, timedelta, timezone, tzinfo

from dateutil import parser

from chalkgrad.course import Course
from chalkgrad.errors import ChalkgradError
from chalkgrad.lms.sheet import Sheet

# Read in the zone that is furthest ahead, a time is as early as it could have been.
_EARLIEST_ZONE = timezone(timedelta(hours=14))
_ALL_ZONES = timedelta(hours=14 + 12)
# Only the abbreviations that mean one zone, in hours. Any other must be that of `lms_timezone`.
_ZONES = {"UTC": 0, "GMT": 0, "Z": 0, "EST": -5, "EDT": -4, "MDT": -6, "PST": -8, "PDT": -7, "CET": 1, "CEST": 2}
_DAY_AND_MONTH = re.compile(r"(?<![\d:./+-])(\d{1,2})([./-]) ?(\d{1,2})\2 ?(\d{4}|\d\d)(?![\d:])")
_CLOCK = re.compile(r"\d:\d\d|\d\s*[ap]\.?m\b|\dT\d", re.I)
_END_OF_DAY = re.compile(r"(?<![\d:+-])24:00(?::00)?(?![\d:.]| ?[ap]\.?m\b)", re.I)
# Bytes that were not UTF-8, as in Excel's März. Those of another alphabet then spell no month, and are refused.
_WESTERN_LETTERS = {0xDC00 + byte: byte for byte in range(0x80, 0x100)}
_SPREADSHEET_EPOCH = datetime(1899, 12, 30)


class TimeReader:
    def __init__(self, zone: tzinfo | None, day_first: bool | None = None) -> None:
        self._zone, self._day_first = zone or _EARLIEST_ZONE, day_first
        self.notes: dict[str, None] = {}
        """What had to be assumed, always in the students' favour."""
        self.spans: dict[datetime, timedelta] = {}
        """For each time that was read as early as it could have been, how much later it might be."""

    def column(self, sheet: Sheet, rows: list[int]) -> dict[int, datetime]:
        """The times in these rows of the sheet. One date such as 13/03/2026 settles the order for all."""
        columns = time_columns(sheet)
        texts = {row: " ".join(sheet.table.cell(row, index) for index in columns).strip() for row in sheet.body}
        dates = [match for text in texts.values() if (match := _DAY_AND_MONTH.search(text))]
        orders = {int(each[1]) > 12: each[0] for each in dates if max(int(each[1]), int(each[3])) > 12}
        if len(orders) > 1:
            raise ChalkgradError(f"{sheet.path} has the day first in {orders[True]}, and the month in {orders[False]}.")
        day_first = next(iter(orders), None) if self._day_first is None else self._day_first
        times = {}
        for row in (row for row in rows if re.search(r"\d", texts[row])):
            text = texts[row].translate(_WESTERN_LETTERS)
            try:
                times[row] = self.read(text, day_first)
            except ValueError as error:
                advice = " If its letters look wrong here, save the sheet as CSV UTF-8." * (text != texts[row])
                raise ChalkgradError(f"{sheet.path}, row {row + 1}: {text[:60]!r} {error}.{advice}") from error
        return times

    def read(self, text: str, day_first: bool | None = None) -> datetime:
        """When work was handed in, in UTC. A ValueError completes a sentence about the text."""
        time, has_clock = self._as_written(text, day_first)
        if not has_clock:
            self.notes["A date without a time of day is read as the start of that day."] = None
        return self.in_utc(time, timedelta() if has_clock else timedelta(hours=23, minutes=59))

    def deadline(self, text: str, is_opening: bool = False) -> datetime:
        """Nothing is assumed here, except that a bare date stands for the whole of that day."""
        time, has_clock = self._as_written(text, self._day_first)
        time = time if has_clock or is_opening else time.replace(hour=23, minute=59)
        if time.tzinfo is None and self._zone is _EARLIEST_ZONE:
            raise ValueError('has no zone. Set Chalkgrad.lms_timezone to the course\'s, such as "Europe/London"')
        first, second = self._readings(time)
        if has_clock and first != second:
            raise ValueError("is skipped or repeated when the clocks change. Add its offset, such as -05:00")
        return second

    def _as_written(self, text: str, day_first: bool | None) -> tuple[datetime, bool]:
        """The time, with a zone if the text gives one, and whether the text has a time of day."""
        if re.fullmatch(r"1\d{9}", text):
            return datetime.fromtimestamp(int(text), UTC), True
        if re.fullmatch(r"[3-6]\d{4}([.,]\d+)?", text):
            text = str(_SPREADSHEET_EPOCH + timedelta(seconds=round(float(text.replace(",", ".")) * 86400)))
        text = _DAY_AND_MONTH.sub(lambda match: _iso_date(match, day_first), " ".join(text.split())[:100])
        # dateutil follows POSIX, where GMT+2 is behind GMT.
        text = re.sub(r"\(?(?:GMT|UTC) ?([+-][\d:]+)\)?", r"\1", text, flags=re.I)
        text = re.sub(r"(?<= )(\d\d?)(?:\.| ?h ?)(\d\d)(?= |$)", r"\1:\2", text)
        text = re.sub(r"\b(?:12(?::00)? ?)?(?:noon|midday)\b", "12:00", text, flags=re.I)
        if re.search(r"\bmidnight\b", text, re.I):
            raise ValueError("could be the start of that day or its end. Write 00:00 or 24:00")
        text, is_end_of_day = _END_OF_DAY.subn("00:00", text)
        time, abbreviation = _parse(text)
        time += timedelta(days=is_end_of_day)
        if not 2000 <= time.year < 2100:
            raise ValueError("is no time in this century")
        if time.tzinfo is None and abbreviation:
            local = [time.replace(tzinfo=self._zone, fold=fold) for fold in (0, 1)]
            if abbreviation in _ZONES:
                local.append(time.replace(tzinfo=timezone(timedelta(hours=_ZONES[abbreviation]), abbreviation)))
            if not (named := [each for each in local if each.tzname() == abbreviation]):
                advice = "Write its offset, such as -06:00, or set Chalkgrad.lms_timezone to that zone"
                raise ValueError(f"is in the zone {abbreviation}, which could be several. {advice}")
            time = named[0].replace(tzinfo=timezone(named[0].utcoffset() or timedelta()))
        return time, bool(_CLOCK.search(text) or time.hour or time.minute)

    def _readings(self, time: datetime) -> list[datetime]:
        """The earlier and the later, which differ where the clocks change."""
        return sorted(time.replace(tzinfo=time.tzinfo or self._zone, fold=fold).astimezone(UTC) for fold in (0, 1))

    def in_utc(self, time: datetime, span: timedelta = timedelta()) -> datetime:
        if time.tzinfo is None and self._zone is _EARLIEST_ZONE:
            self.notes["Times without a zone are read as early as they could be. Set Chalkgrad.lms_timezone."] = None
            span += _ALL_ZONES
        first, second = self._readings(time)
        self.spans[first] = max(span + (second - first), self.spans.get(first, span))
        return first


def reader_for(course: Course, day_first: bool | None = None) -> TimeReader:
    return TimeReader(course.zone if course.settings.lms_timezone else None, day_first)


def _iso_date(match: re.Match[str], day_first: bool | None) -> str:
    first, second, year = int(match[1]), int(match[3]), match[4]
    if match[2] == "-" and len(year) == 2:
        raise ValueError("could have its year first or last. Write the year in full")
    if day_first is None and first != second and max(first, second) <= 12:
        raise ValueError("is ambiguous: either the day or the month could be first. Add --day-first or --month-first")
    day, month = (first, second) if (first > 12 if day_first is None else day_first) else (second, first)
    return f"{year:0>2}-{month:02}-{day:02}" if len(year) == 4 else f"20{year}-{month:02}-{day:02}"


def _parse(text: str) -> tuple[datetime, str]:
    """The time, and its zone's abbreviation if it has no offset."""
    abbreviations = [""]

    def zone(name: str | None, offset: int | None) -> tzinfo | None:
        abbreviations.append(name or "")
        return None if offset is None else timezone(timedelta(seconds=offset))

    def parse(spelling: str) -> set[datetime]:
        """dateutil takes what the text lacks from a default, so two defaults show whether it lacks anything."""
        try:
            defaults = (datetime(2000, 1, 1), datetime(2004, 3, 2))
            return {parser.parse(spelling, default=each, tzinfos=zone) for each in defaults}
        except (ValueError, OverflowError):
            return set()

    times = parse(text) or parse(_translated(text))
    if len(times) != 1:
        problem = "lacks its day, month or year" if times else "is no date and time that chalkgrad can read"
        raise ValueError(f"{problem}. Write it as 2026-03-02 23:59")
    return times.pop(), abbreviations[-1]


def _translated(text: str) -> str:
    """Moodle writes dates in the reader's language.

    dateparser guesses at the order of numbers and at a zone's abbreviation, so it is given neither.
    """
    match = re.fullmatch(r"(.*?)( (?![AP]M|UHR)[A-Z]{2,5})?", text)
    if not match or not re.search(r"\d{4}", text) or re.search(r"\d[./-]\d+[./-]\d", text):
        return ""
    import dateparser

    time = dateparser.parse(match[1], settings={"STRICT_PARSING": True, "PARSERS": ["absolute-time"]})
    return f"{time}{match[2] or ''}" if time else ""


def time_columns(sheet: Sheet) -> list[int]:
    """The one column of times, or a column of dates and one of times of day."""
    width = max((len(sheet.table.rows[row]) for row in sheet.body), default=0)
    titles = [title.casefold() for title in sheet.titles] + [""] * width
    cells = {i: [sheet.table.cell(row, i).translate(_WESTERN_LETTERS) for row in sheet.body] for i in range(width)}
    cells.pop(sheet.id_column or 0, None)
    if (moodle := sheet.find("lastmodifiedsubmission")) is not None:
        return [moodle]
    about_time = re.compile("time|date|when|submi|handed|turned|received|upload")
    date = re.compile(
        r"\d+[./-] ?\d+[./-] ?\d\d|[^\W\d]{3}.*\b\d{4}\b.*\d|\d.*[^\W\d]{3}.*\d{4}|[^\W\d]{3} \d.*\d:\d\d"
        r"|\d-[^\W\d]{3}-\d\d|\d{4}[年년]"
    )
    found = [
        index
        for index, texts in cells.items()
        if any("@" not in text and len(text) < 100 and date.search(text) for text in texts)
        or (about_time.search(titles[index]) and any(re.fullmatch(r"\d{5,10}([.,]\d+)?", text) for text in texts))
    ]
    found = [
        index
        for index in found
        if not re.search(r"\bdue|deadline|grade|marked|cut-?off", titles[index].replace("_", " "))
    ]
    # In any language, Moodle's "Last modified (submission)" comes before its "Last modified (grade)".
    stems = [title.partition("(")[0] if "(" in title else None for title in titles]
    pairs = [index for index, stem in enumerate(stems) if stem and stems.count(stem) == 2]
    if sheet.system == "Moodle" and pairs:
        return pairs[:1]
    found = [index for index in found if re.search("submi|handed|turned", titles[index])] or found
    if len(found) != 1:
        names = ", ".join(repr("".join(sheet.titles[index : index + 1]) or index + 1) for index in found)
        problem = f"several columns of times ({names}). Call the right one Submitted" if found else "no column of dates"
        raise ChalkgradError(f"{sheet.path} has {problem}.")
    clocks = [
        index
        for index, texts in cells.items()
        if any(re.fullmatch(r"\d\d?:[\d:]+ ?([ap]m)?", text, re.I) for text in texts)
    ]
    return found if any(_CLOCK.search(text) for text in cells[found[0]]) else found + clocks
