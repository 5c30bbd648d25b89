"""Finding where one composed assignment hands students what it, or another, asks of them."""

import re

from chalkgrad.course import Assignment, Course
from chalkgrad.notebooks.built import read_master
from chalkgrad.notebooks.cells import Role
from chalkgrad.program.statements import statements_in


def give_aways(course: Course, new: Assignment) -> list[str]:
    """Those in which `new` has a part. The masters are read, so that later edits count."""
    composed = [each for each in course.with_graders() if any(each.graders.glob("test_from_*.py")) or each == new]
    masters = {each.name: read_master(each) for each in composed if each.master.exists()}
    found = []
    for giver, master in masters.items():
        statements = [each for cell in master.having(Role.SETUP) for each in statements_in(cell.source)]
        given = {_as_first_named(name): name for each in statements if not each.is_import for name in each.binds}
        for asker in masters if giver == new.name else [new.name]:
            found += [
                f"{giver} gives students `{given[_as_first_named(name)]}`, and {asker} asks for `{name}`."
                for name in masters[asker].exercises
                if _as_first_named(name) in given
            ]
    return found


def _as_first_named(name: str) -> str:
    """Less the number that `compose` adds where two parts use one name."""
    return re.sub(r"(_[2-9])+$", "", name)
