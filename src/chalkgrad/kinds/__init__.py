"""The two kinds of assignment: those with hidden graders in `autograder/`, and nbgrader's ordinary ones."""
