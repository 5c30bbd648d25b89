"""Times, numbers and columns, as sheets spell them."""

from datetime import UTC, datetime
from zoneinfo import ZoneInfo

import pytest

from chalkgrad.errors import ChalkgradError
from chalkgrad.lms.cells import number
from chalkgrad.lms.columns import choose_column
from chalkgrad.lms.sheet import read_sheet
from chalkgrad.lms.times import TimeReader

BERLIN = ZoneInfo("Europe/Berlin")
# Half past nine in the evening, in Berlin.
TIME = datetime(2026, 3, 2, 20, 30, tzinfo=UTC)


@pytest.fixture
def sheet(tmp_path):
    def read(text):
        (tmp_path / "sheet.csv").write_text(text, "utf-8")
        return read_sheet(tmp_path / "sheet.csv")

    return read


@pytest.mark.parametrize(
    "text",
    [
        *(
            "Monday, 2 March 2026, 9:30 PM",
            "Monday, March 2, 2026, 9:30\u202fPM",
            "2-Mar-26 21:30",
            "2 March 2026 21.30",
        ),
        *("Montag, 2. März 2026, 21:30", "lundi 2 mars 2026, 21:30", "lunes, 2 de marzo de 2026, 21:30"),
        *("2026-03-02 21:30", "2026/03/02 9:30:00 PM GMT+1", "2026-03-02T20:30:00Z", "2026-03-03T02:00:00+05:30"),
        *("2026-03-02 15:30 EST", "2026-03-02 21:30 CET", "2026-03-02 20:30:00.000000 UTC", "Mar 2, 2026 at 9:30pm"),
        *("2026年03月02日 星期一 21:30", "2026. március 2., hétfő, 21:30", "2. März 2026 15:30 EST"),
        *("Montag, 2. März 2026 um 21:30 Uhr", "понедельник, 2 марта 2026, 21:30", "2 mars 2026 20:30 +00:00"),
        *("46083.895833333", "1772483400"),
    ],
)
def test_a_time_is_read_in_any_spelling(text):
    assert TimeReader(BERLIN).read(text) == TIME


@pytest.mark.parametrize(
    "text, cause",
    [
        ("02/03/2026 21:30", "day or the month"),
        ("2.3.26 21:30", "day or the month"),
        ("26-03-02 21:30", "year first or last"),
        ("Mar 2 at 9:30pm", "lacks its day, month or year"),
        ("2026-03-02 21:30 CST", "could be several"),
        ("2. März 2026 21:30 CST", "could be several"),
        ("Montag, 02/03/2026 21:30", "day or the month"),
        ("Montag, 2026-13-02 21:30", "no date and time"),
        ("2. März, 21:30", "no date and time"),
        ("31/02/2026 21:30", "no date and time"),
        ("1970-01-01 00:00", "this century"),
    ],
)
def test_a_doubtful_time_is_refused_by_name(text, cause):
    with pytest.raises(ValueError, match=cause):
        TimeReader(BERLIN).read(text)


@pytest.mark.parametrize(
    "text",
    [
        "ID;Submitted\n101;02.03.2026 21:30\n102;13.03.2026 08:00\n",
        "Email,When\n101,3/2/26 21:30\n102,3/13/26 8:00\n",
        "101,2026-03-02 21:30\n",
        "```csv\n101,2026-03-02 21:30\n```\n",
        "Hand-ins\n\nMatrikel\tAbgabe\n101\t2026-03-02 21:30\n",
        "Student ID,Due,Date,Time\n101,2026-03-01,2026-03-02,9:30 PM\n",
        "Timestamp,Username\n2026-03-02 21:30,101\n",
        "ID,Name,Bewertung,Bestwertung,Geändert (Abgabe),Geändert (Bewertung)\n"
        "Teilnehmer/in101,Ann Roe,,10,2026-03-02 21:30,2026-03-09 10:00\n",
    ],
)
def test_the_ids_and_times_of_any_sheet_are_found(sheet, text):
    found = sheet(text)
    person = found.read_people()[0]
    assert (person.id, TimeReader(BERLIN).column(found, [person.row])) == ("101", {person.row: TIME})


@pytest.mark.parametrize(
    "text, cause",
    [
        ("ID,Time\n1,13/03/2026\n2,03/13/2026\n", "day first in 13/03/2026"),
        ("ID,Opened,Saved\n1,2026-03-02,2026-03-03\n", "several columns of times"),
        ("ID,Mark\n1,7\n", "no column of dates"),
    ],
)
def test_a_doubtful_sheet_of_times_is_refused(sheet, text, cause):
    with pytest.raises(ChalkgradError, match=cause):
        TimeReader(None).column(sheet(text), [1])


def test_a_code_fence_does_not_go_back_to_the_lms(sheet):
    text = "Student,ID,Logistic (7)\nPoints Possible,,10\n\nAnn,1,\n"
    found = sheet(f"```csv\n{text}```\n")
    assert found.table.as_file(found.path, set()) == text.encode()


def test_numbers():
    texts = ["1,000.00", "1.000,00", "1 000", "1000,0", "1E+03", "1,000", "EX"]
    assert [number(text) for text in texts] == [1000] * 5 + [None] * 2
    assert [number("1,000", "."), number("1,000", ",")] == [1000, 1]


@pytest.mark.parametrize(
    "name, title, cell, is_filled",
    [
        ("08_logistic", "HW 8: Logistic regression", "5", True),
        ("08_logistic", "Logistic lab", "5", True),
        ("08_logistic", "Logistic quiz", "5", False),
        ("08_logistic", "Homework 3", "EX", True),
        ("08_logistic", "Midterm", "B+", False),
        ("hw1", "HW 2", "5", False),
        ("hw1", "HW 2", "", False),
        ("hw1", "HW 1 resit", "5", False),
    ],
)
def test_which_titles_name_an_assignment(sheet, name, title, cell, is_filled):
    found = sheet(f"Student,ID,{title} (7)\nPoints Possible,,10\nAnn,1,{cell}\n")
    others = ["08_logistic", "hw1", "hw2", "hw1_resit"]
    if is_filled:
        assert choose_column(found, name, None, others).index == 2
    else:
        with pytest.raises(ChalkgradError, match="--column"):
            choose_column(found, name, None, others)


def test_canvass_points_are_found_in_another_language(sheet):
    found = sheet("Student;ID;Logistic (7)\n;;Manuelle Freigabe\nMögliche Punkte;;1.000,00\nAnn;1;\n")
    assert [column.points for column in found.columns] == [1000]


@pytest.mark.parametrize(
    ("text", "meant"),
    [
        ("2026-02-28 24:00", "2026-03-01 00:00"),
        ("2026-12-31T24:00:00-05:00", "2027-01-01 00:00-05:00"),
        # The clocks change on this day, which has 23 hours.
        ("29 March 2026 24:00", "2026-03-30 00:00+02:00"),
        ("2026-03-02 noon", "2026-03-02 12:00"),
        ("2 March 2026, 12 Noon EST", "2026-03-02 12:00-05:00"),
        ("2026-03-02 10:24:00", "2026-03-02 09:24Z"),
    ],
)
def test_noon_and_the_end_of_a_day_are_times(text, meant):
    assert TimeReader(BERLIN).deadline(text) == TimeReader(BERLIN).deadline(meant)


@pytest.mark.parametrize("clock", ["midnight", "24:01", "24:00:30", "24:00 pm"])
def test_a_time_around_midnight_that_is_in_doubt_is_refused(clock):
    with pytest.raises(ValueError, match="Write"):
        TimeReader(BERLIN).deadline(f"2026-03-02 {clock}")
