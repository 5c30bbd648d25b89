"""pandas objects, on their way to an answer and back."""

import numpy as np
import pandas as pd
import pytest
from every_kind import GRADERS, SCRIPT, answered, marked
from support import edit, scores

from chalkgrad.checks import as_array
from chalkgrad.core.compare import difference
from chalkgrad.core.values import plain
from chalkgrad.sandboxed import codec

TABLE = pd.DataFrame({"kind": ["b", "a", "b"], "size": [1.5, 2.0, 4.0], "legs": [2, 4, 6]})
MEANS = TABLE.groupby("kind")[["size", "legs"]].mean()


def crossed(value):
    return codec.decode(codec.encode(value))


@pytest.mark.parametrize("table", [TABLE, MEANS, TABLE[1:], TABLE.set_index(["kind", "legs"]), pd.DataFrame(np.eye(2))])
def test_an_answer_is_given_the_same_table(table):
    arrived = codec.decode(codec.encode([table, table.iloc[:, 0]]), for_an_answer=True)
    pd.testing.assert_frame_equal(arrived[0], table, check_names=False)
    pd.testing.assert_series_equal(arrived[1], table.iloc[:, 0], check_names=False)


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
    assert (difference(plain(got), expected) is None) == agree


def test_a_table_of_numbers_is_an_array_to_an_invariant():
    assert as_array(crossed(MEANS), (2, 2)).tolist() == MEANS.to_numpy().tolist()


def test_an_answer_may_take_and_return_pandas_objects(quiz, chalkgrad):
    edit(GRADERS, "import pytest\n", 'import pandas as pd\nimport pytest\n\nPACKAGES = ["pandas"]\n')
    edit(GRADERS, "rng.normal(size=size)", 'pd.DataFrame(rng.normal(size=(size, 2)), columns=["u", "v"])')
    edit(SCRIPT, "np.mean(x**2)", "(x**2).mean()")
    chalkgrad("build")
    right = "def mean_square(x): return x[['v', 'u']].pow(2).sum() / len(x)"
    assert scores(marked(answered(mean_square=right)))["mean_square"] == 3
