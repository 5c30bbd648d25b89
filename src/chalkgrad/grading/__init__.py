"""From one submission to its marks. Nothing here imports nbgrader, which takes seconds to load."""
