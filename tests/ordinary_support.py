"""Writing ordinary nbgrader notebooks, and reading their marks."""

from nbgrader.api import Gradebook
from support import code

KERNEL = {"kernelspec": {"name": "python3", "display_name": "Python 3", "language": "python"}}


def known(name, source, make=code, **flags):
    metadata = {"grade": False, "solution": False, "locked": False, "schema_version": 3, "grade_id": name, **flags}
    return make(source, id=name, metadata={"nbgrader": metadata})


def solved(head, body):
    return f"{head}\n    ### BEGIN SOLUTION\n    {body}\n    ### END SOLUTION"


def hidden(source):
    return f"### BEGIN HIDDEN TESTS\n{source}\n### END HIDDEN TESTS"


def notebook(*cells):
    cells = [{"id": f"cell{number}", **each} for number, each in enumerate(cells)]
    return {"cells": cells, "metadata": KERNEL, "nbformat": 4, "nbformat_minor": 5}


def rows(course):
    with Gradebook(f"sqlite:///{course.root}/gradebook.db") as gradebook:
        notebooks = [each for submission in gradebook.assignment_submissions("ps1") for each in submission.notebooks]
        return {
            (each.student.id, each.name): (
                {grade.name: (grade.auto_score, grade.needs_manual_grade) for grade in each.grades},
                {comment.name: comment.comment for comment in each.comments},
            )
            for each in notebooks
        }
