"""What graders import. Public."""

from chalkgrad.checks.asserting import as_array, assert_close, score
from chalkgrad.checks.one_line import agrees, choice, formula, value
from chalkgrad.checks.plots import plotted
from chalkgrad.checks.scenarios import scenario

__all__ = ["agrees", "as_array", "assert_close", "choice", "formula", "plotted", "scenario", "score", "value"]
