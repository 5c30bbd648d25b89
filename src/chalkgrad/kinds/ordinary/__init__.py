"""Ordinary nbgrader assignments, whose tests are the notebook's own cells."""
