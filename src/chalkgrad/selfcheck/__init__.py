"""The kernel's hooks and the notebook's wording. `build` joins it with `core` and `diagnosis` into `selfcheck.py`."""
