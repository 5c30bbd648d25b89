"""Checking an answer, for the notebook and the marker alike: numpy only, on Python 3.9 and later."""
