"""pandas objects, on their way to an answer and back."""

import contextlib
import datetime

import numpy as np
import pandas as pd
import pytest
from every_kind import GRADERS, SCRIPT, answered, marked
from support import edit, scores

from chalkgrad.checks.asserting import as_array, assert_close
from chalkgrad.core.compare import difference
from chalkgrad.core.values import Receiver, comparable, plain
from chalkgrad.sandboxed import codec

TABLE = pd.DataFrame({"kind": ["b", "a", "b"], "size": [1.5, 2.0, 4.0], "legs": [2, 4, 6]})
MEANS = TABLE.groupby("kind")[["size", "legs"]].mean()


def crossed(value):
    return codec.decode(codec.encode(value))


KINDS = pd.CategoricalDtype(["b", "a", "c"], ordered=True)
TYPED = TABLE.astype({"kind": KINDS, "legs": "Int64", "size": "float32"}).assign(
    day=pd.to_datetime(["2026-01-02", None, "2026-03-04"]),
    zoned=pd.date_range("2026-03-28", periods=3, tz="Europe/Oslo"),
)


@pytest.mark.parametrize(
    "table",
    [
        TYPED,
        TYPED.set_index("kind"),
        TABLE,
        MEANS,
        TABLE[1:],
        TABLE.set_index(["kind", "legs"]),
        pd.DataFrame(np.eye(2)),
    ],
)
def test_an_answer_is_given_the_same_table(table):
    arrived = codec.decode(codec.encode([table, table.iloc[:, 0]]), receiver=Receiver.ANSWER)
    pd.testing.assert_frame_equal(arrived[0], table)
    pd.testing.assert_series_equal(arrived[1], table.iloc[:, 0])


@pytest.mark.parametrize(
    ("got", "expected", "agree"),
    [
        (TABLE["size"], [1.5, 2, 4], True),
        (MEANS, MEANS.to_numpy(), True),
        (MEANS["size"], [2, 2.75], True),
        (MEANS[["legs", "size"]][::-1], MEANS, True),
        (TABLE["kind"].astype("category"), ["b", "a", "b"], True),
        (TABLE.columns, ["kind", "size", "legs"], True),
        (pd.Series([1, 2], dtype="Int64"), [1, 2], True),
        (pd.Series(pd.to_datetime(["2026-01-02"])), ["2026-01-02 00:00:00"], True),
        (MEANS["size"].set_axis(["b", "a"]), MEANS["size"], False),
        (MEANS.rename(columns={"legs": "arms"}), MEANS, False),
        (TABLE.assign(kind="a"), TABLE, False),
        (TABLE[["size"]], TABLE["size"], False),
        (pd.Series([1, None], dtype="Int64"), [1, 0], False),
    ],
)
def test_the_hidden_and_the_visible_comparison_agree(got, expected, agree):
    assert (difference(crossed(got), crossed(expected)) is None) == agree
    assert (difference(plain(got), comparable(expected)) is None) == agree


RANKED = pd.Series([5, 3, 3, 1], list("dbca"), name="count")
RACE = pd.DataFrame({"who": list("dbeacf"), "wins": [3, 5, 3, None, 3, 1], "age": [20, 30, 40, 50, 10, 60]})
BY_WINS = RACE.loc[[1, 0, 2, 4, 5, 3]]
DATED = TABLE.assign(
    day=pd.to_datetime(["2026-01-02", None, "2026-03-04"]).tz_localize("Europe/Oslo"), gap=[1, None, 2]
)


@pytest.mark.parametrize(
    ("got", "expected", "rules", "told"),
    [
        (TABLE[::-1], TABLE, {}, "in row 0, counting from 0, column 'size': expected 1.5, got 4"),
        (TABLE[::-1], TABLE, {"order": False}, ""),
        (TABLE[::-1].assign(legs=[2, 4, 6]), TABLE, {"order": False}, "column 'legs'"),
        (TABLE[1:].reset_index(drop=True), TABLE[1:], {}, ""),
        (TABLE[1:].reset_index(drop=True), TABLE[1:], {"labels": True}, "expected a row with the label 2"),
        (MEANS[::-1], MEANS, {"order": True}, "another order"),
        (MEANS.reset_index(drop=True), MEANS, {"labels": False}, ""),
        (RANKED[::-1], RANKED, {}, "another order"),
        (RANKED[list("dcba")], RANKED, {}, ""),
        (RANKED.replace(1, 2), RANKED, {}, "in row 'a': expected 1, got 2"),
        (dict(RANKED), RANKED, {}, ""),
        (RACE.loc[[1, 4, 0, 2, 5, 3]], BY_WINS, {}, ""),
        (RACE.loc[[1, 4, 0, 2, 5, 3]], BY_WINS.reset_index(drop=True), {}, ""),
        (RACE.loc[[1, 2, 0]], BY_WINS[:3], {}, ""),
        (RACE.loc[[1, 4, 0, 2, 5, 3]], BY_WINS, {"order": True}, "in row 1"),
        (RACE.loc[[3, 1, 0, 2, 4, 5]], BY_WINS, {}, "in row 0"),
        (BY_WINS.assign(age=[30, 40, 20, 10, 60, 50]), BY_WINS, {}, "with ties sorted, in row 2.*'age'"),
        (BY_WINS, RACE.sort_values(["wins", "who"], ascending=[False, True]), {}, "in row 1"),
        (RANKED.reindex(list("acbdz")), RANKED.reindex(list("dbcaz")), {}, "another order"),
        (DATED["day"].dt.strftime("%F"), DATED["day"], {}, "got it as text"),
        (DATED.copy(), DATED, {}, ""),
        (DATED.astype({"day": str}), DATED, {}, "got it as text"),
        (DATED["gap"], DATED["gap"], {}, ""),
        (DATED["gap"].fillna(0), DATED["gap"], {}, "in row 1"),
        (["b", "b", "a"], TABLE["kind"], {"order": False}, ""),
        (TABLE[:2], TABLE, {}, "expected 3 rows, got 2"),
        (3, TABLE, {}, "expected a table"),
    ],
)
def test_the_author_may_say_whether_order_and_labels_count(got, expected, rules, told):
    with pytest.raises(AssertionError, match=told) if told else contextlib.nullcontext():
        assert_close(crossed(got), crossed(expected), **rules)


def test_a_table_of_numbers_is_an_array_to_an_invariant():
    assert as_array(crossed(MEANS), (2, 2)).tolist() == MEANS.to_numpy().tolist()


def test_an_answer_may_take_and_return_pandas_objects(quiz, chalkgrad):
    edit(GRADERS, "import pytest\n", 'import pandas as pd\nimport pytest\n\nPACKAGES = ["pandas"]\n')
    edit(GRADERS, "rng.normal(size=size)", 'pd.DataFrame(rng.normal(size=(size, 2)), columns=["u", "v"])')
    edit(SCRIPT, "np.mean(x**2)", "(x**2).mean()")
    chalkgrad("build")
    right = "def mean_square(x): return x[['v', 'u']].pow(2).sum() / len(x)"
    assert scores(marked(answered(mean_square=right)))["mean_square"] == 3


@pytest.mark.parametrize("kind", [datetime.date.fromisoformat, pd.Timestamp, np.datetime64])
@pytest.mark.parametrize("held", [lambda day: {day: 1}, lambda day: {(day, "a"): 1}, lambda day: np.array([day])])
def test_an_author_may_expect_dates_as_keys_and_in_arrays(kind, held):
    expected = comparable(held(kind("2026-03-01")))
    assert difference(crossed(held(datetime.date(2026, 3, 1))), expected) is None
    assert difference(crossed(held(datetime.date(2026, 3, 2))), expected) is not None
