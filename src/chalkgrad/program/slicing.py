"""Choosing the statements that some names can depend on.

Leaving out the rest saves time, since a scratch cell that trains or plots is never run. It must never change a mark,
so whatever cannot be traced by name is kept.
"""

import ast
import builtins
import sys
from collections import defaultdict
from collections.abc import Iterable, Sequence

from chalkgrad.core.packages import LIBRARIES
from chalkgrad.program.statements import Statement
from chalkgrad.program.usage import Usage
from chalkgrad.sandboxed.displays import DISPLAYS

# Calling into one of these changes nothing but the arguments, unless the function is in _OUTSIDE_EFFECTS.
_SELF_CONTAINED = frozenset(
    """numpy matplotlib mpl_toolkits pylab selfcheck math cmath random statistics fractions numbers time timeit datetime
    itertools functools operator collections heapq bisect copy dataclasses enum abc typing re string textwrap pprint json
    threading concurrent multiprocessing subprocess __future__""".split()  # noqa: SIM905
).union(LIBRARIES, DISPLAYS)
BUILTINS = frozenset(dir(builtins))
_READ_ANY_NAME = frozenset({"exec", "eval", "globals", "locals", "vars"})
_OUTSIDE_EFFECTS = _READ_ANY_NAME.union(
    {"open", "setattr", "delattr", "__import__", "get_ipython", "write_text", "write_bytes"},
    {"set_default_dtype", "set_option"},
    {"seterr", "seterrcall", "set_printoptions", "save", "savez", "savez_compressed", "savetxt", "tofile"},
)
# Stands for files, modules' settings and all else that has no name in the notebook. Every answer may depend on it.
_OUTSIDE = "<outside>"


class Slicer:
    """`experiments` are the places of the release's own experiment statements.

    They call the answers for a long time, and are written to leave them as they are. So they count only for the names
    that they themselves bind or change.
    """

    def __init__(self, statements: Sequence[Statement], experiments: Iterable[int] = ()) -> None:
        self._statements, self._experiments = statements, set(experiments)
        self._binders: dict[str, list[int]] = defaultdict(list)
        self._readers: dict[str, list[int]] = defaultdict(list)
        self._packages: dict[str, set[str]] = defaultdict(set)
        for place, statement in enumerate(statements):
            for name in statement.binds:
                self._binders[name].append(place)
            for name in statement.reads:
                self._readers[name].append(place)
            for name, package in statement.imports:
                self._packages[name].add(package)
        self._mutable = {name for each in statements if each.holds_state for name in each.binds}
        self._mutable |= {name for each in statements for part in each.usage for name in part.stores & each.reads}
        self._mutable -= self._packages.keys()
        self._mutable |= {name for name, packages in self._packages.items() if any(map(_is_own, packages))}
        # Who may change each name's object: by running, and by a later call to what it defines.
        self._changers: dict[str, list[int]] = defaultdict(list)
        self._later_changers: dict[str, list[int]] = defaultdict(list)
        for place, statement in enumerate(statements):
            now, later = (self._changed_by(part, statement) for part in statement.usage)
            now |= statement.decorated_with - self._packages.keys() if statement.is_definition else later
            if any(name == "*" or _is_own(package) for name, package in statement.imports):
                now.add(_OUTSIDE)
            for name in now - {_OUTSIDE} if place in self._experiments else now:
                self._changers[name].append(place)
            for name in later:
                self._later_changers[name].append(place)

    def _changed_by(self, usage: Usage, statement: Statement) -> set[str]:
        called = {call.partition(".")[0] for call in usage.calls}
        changed = (usage.stores | ((usage.exposes | called) & self._mutable)) & statement.reads
        used = (called | usage.exposes) & statement.reads
        packages = {package for name in used for package in self._packages.get(name, ())}
        if packages - _SELF_CONTAINED or changed & self._packages.keys() or _last_names(usage) & _OUTSIDE_EFFECTS:
            changed.add(_OUTSIDE)
        return changed

    def needed(self, names: Iterable[str], end: int | None = None) -> list[int]:
        """The places, before `end`, of the statements that may bear on these names."""
        end = len(self._statements) if end is None else end
        chosen: set[int] = set()
        wanted, changing_calls = {_OUTSIDE, *names}, set[str]()
        followed, followed_calls = set[str](), set[str]()

        def choose(place: int, aliases: bool) -> None:
            statement = self._statements[place]
            # What it binds may be another name for the object that it touched.
            if aliases:
                wanted.update(statement.binds)
            if place not in chosen:
                chosen.add(place)
                wanted.update(statement.reads)
                if any(_last_names(part) & _READ_ANY_NAME for part in statement.usage):
                    wanted.update(self._binders)

        def before_end(places: Iterable[int]) -> list[int]:
            return [place for place in places if place < end]

        while wanted != followed or changing_calls != followed_calls:
            for name in wanted - followed:
                followed.add(name)
                for place in before_end(self._binders.get(name, ())):
                    choose(place, aliases=False)
                for place in before_end(self._changers.get(name, ())):
                    choose(place, aliases=True)
                for place in before_end(self._later_changers.get(name, ())):
                    changing_calls.update(self._statements[place].binds)
            # A carrier is a function, or an object that leads to one, whose call changes a wanted name.
            for name in changing_calls - followed_calls:
                followed_calls.add(name)
                for place in before_end(self._readers.get(name, ())):
                    statement = self._statements[place]
                    if place not in self._experiments:
                        changing_calls.update(statement.binds)
                        if not statement.is_definition or name in statement.usage[0].names:
                            choose(place, aliases=True)
        return sorted(chosen)

    def read_by(self, name: str, through_changes: bool = True) -> set[str]:
        """The names that the code behind `name` may read, with or without the code that adds to it afterwards."""
        reached, waiting = {name}, [name]
        for each in waiting:
            for place in [*self._binders.get(each, ()), *(self._changers.get(each, ()) if through_changes else ())]:
                waiting += self._statements[place].reads - reached
                reached |= self._statements[place].reads
        return reached - {name}

    def only_computes(self, name: str) -> bool:
        """Whether a call to `name` surely leaves the process as it was: it keeps no state, and uses numpy and math alone."""
        names = {name, *self.read_by(name)}
        places = {place for each in names for place in self._binders.get(each, ())}
        definitions = [
            each.node for each in map(self._statements.__getitem__, places) if each.node and not each.is_import
        ]
        return (
            names <= self._binders.keys() | BUILTINS
            and names.isdisjoint(self._mutable)
            and all(self._packages.get(each, set()) <= {"numpy", "math"} for each in names)
            and places.isdisjoint(place for each in self._later_changers.values() for place in each)
            and not any(
                isinstance(node, (ast.Import, ast.ImportFrom)) for each in definitions for node in ast.walk(each)
            )
        )


def _is_own(package: str) -> bool:
    """A module of the student's may do anything, even while it is imported."""
    return package not in _SELF_CONTAINED and package not in sys.stdlib_module_names


def _last_names(usage: Usage) -> set[str]:
    return {call.rpartition(".")[2] for call in usage.calls}
