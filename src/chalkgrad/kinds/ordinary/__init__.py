"""Ordinary nbgrader assignments, whose tests are the notebook's own cells."""

STOCK_INSTEAD = "Otherwise only stock nbgrader can mark it, which has no sandbox: see docs/ordinary.md."
