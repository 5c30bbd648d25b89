"""The checks that you run in the notebook. Keep this file and `selfcheck.json` beside it; there is nothing to edit."""

from chalkgrad.core.steps import extends
from chalkgrad.selfcheck.check import CheckFailed, check, expect
from chalkgrad.selfcheck.kernel import attend_kernel

__all__ = ["CheckFailed", "check", "expect", "extends"]

attend_kernel()
