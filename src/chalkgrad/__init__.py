"""Auto-graded machine-learning assignments, and the engine that marks them.

docs/reference.md lists what is public. Every other module may change between releases.
"""

# Nothing is imported here: student processes load this package too.
__version__ = "0.3.0"
