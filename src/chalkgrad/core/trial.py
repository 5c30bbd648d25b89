"""One try of an answer outside the marker: what it was called with, what it gave, and what was wrong with that."""

from __future__ import annotations

import contextlib
import copy
import inspect
import io
from typing import Any, NamedTuple

import numpy as np

from chalkgrad.core.call import ArgumentWatch, Call, changed_argument, error_summary, fault_of, own_frames
from chalkgrad.core.compare import Comparison, Difference, Fault, difference, not_finite_array
from chalkgrad.core.tables import is_table
from chalkgrad.core.tensors import as_tensor, seeded_torch, tensor_library, tensor_parts
from chalkgrad.core.values import NotPlainData, Receiver, ResultPath, mapped, parts_by_path, plain, restore
from chalkgrad.core.words import wrong_form


class Outcome(NamedTuple):
    """What came of a call: a value, or else an error's summary; and whether an argument was changed."""

    value: Any
    raised: bool = False
    changed: bool = False


class Miss(NamedTuple):
    """`part` says where in the answer's result the compared value stands, if it does."""

    fault: Fault
    text: str
    error: Exception | None = None
    comparison: Comparison | None = None
    part: ResultPath | None = None


class Arguments(NamedTuple):
    """Those of one call by their names, as they were before it. `call` is how to write it with these names."""

    values: dict[str, Any]
    call: str


def copy_of_data(value: Any) -> Any:
    """Objects of other types are shared: a graph may be too deep to copy."""

    def copied(part: Any) -> Any:
        if tensor_library(part):
            return as_tensor(*tensor_parts(part))
        return copy.deepcopy(part) if isinstance(part, (np.ndarray, np.random.Generator)) or is_table(part) else part

    return mapped(value, copied)


class Trial:
    def __init__(self, name: str, names: dict[str, Any]) -> None:
        self.outcomes: list[Outcome] = []
        """A catalogued mistake is known by these."""
        self.misses: list[Miss] = []
        self.arguments: Arguments | None = None
        self._name, self._names, self._answer = name, names, names.get(name)
        self._result: Any = None
        self._is_calling = self._is_in_scenario = False

    def watched(self) -> Any:
        """The answer. If it is a function, its calls are noted."""
        return self._call if inspect.isfunction(self._answer) else self._answer

    def _call(self, *args: Any, **kwargs: Any) -> Any:
        answer: Any = self._answer
        try:
            given = None if self._is_calling else inspect.signature(answer).bind(*args, **kwargs).arguments
        except TypeError:
            given = None
        if given is None:
            return answer(*args, **kwargs)
        self.arguments = Arguments(copy_of_data(dict(given)), _written(self._name, answer, list(given), kwargs))
        watch, self._is_calling = ArgumentWatch(args, kwargs), True
        try:
            self._result = answer(*args, **kwargs)
        finally:
            self._is_calling = False
        # The marker sees only what it passes itself, and not what a scenario makes.
        self._note_change("" if self._is_in_scenario else watch.changed(answer))
        return self._result

    def _note_change(self, argument: str) -> None:
        if argument:
            self.outcomes.append(Outcome(None, changed=True))
            self.misses.append(Miss(*changed_argument(argument)))

    def _as_plain(self, result: Any) -> Any:
        try:
            return plain(result)
        except NotPlainData as error:
            self.misses.append(Miss(Fault.ERROR, f"it returned {error}"))
            return None

    def expect(self, got: Any, expected: Any, what: str, rtol: float | None, atol: float | None) -> None:
        part = next((path for path, each in parts_by_path(self._result) if each is got), None)
        self._compare(self._as_plain(got), part, expected, what, rtol, atol)

    def _compare(self, got: Any, part: ResultPath | None, expected: Any, what: str, *tolerance: Any) -> None:
        self.outcomes.append(Outcome(got))
        if not (found := difference(got, expected, *tolerance)):
            return
        comparison: Comparison | None = Comparison(got, expected, self.arguments and self.arguments.values, *tolerance)
        if isinstance(expected, bool):
            comparison = None
            found = Difference(Fault.VALUE, f"expected {expected}, got {got}") if isinstance(got, bool) else found
        self.misses.append(Miss(*found.named(what), None, comparison, part))

    def stopped_by(self, error: Exception) -> None:
        self.outcomes.append(Outcome(error_summary(error), raised=True))
        frames = own_frames(error, self._names)
        own = [(frame.f_code.co_name, line) for frame, line in frames if not frame.f_code.co_name.startswith("<")]
        place = f" (in `{own[-1][0]}`, line {own[-1][1]} of its cell)" if own else ""
        self.misses.append(Miss(fault_of(error), error_summary(error) + place, error))

    def on_case(self, case: dict[str, Any], scenarios: dict[str, str]) -> Trial:
        """Try a further case: a call that a hidden check makes, and what that check demands of it."""
        name = case.get("scenario", self._name)
        call = Call(
            name, scenarios[name] if "scenario" in case else "", *restore(case["arguments"], receiver=Receiver.ANSWER)
        )
        self._is_in_scenario = bool(call.scenario)
        function = call.function({**self._names, self._name: self.watched()})
        watch = ArgumentWatch(call.args, call.kwargs)
        try:
            with contextlib.redirect_stdout(io.StringIO()), contextlib.redirect_stderr(io.StringIO()), seeded_torch():
                result = function(*call.args, **call.kwargs)
        except Exception as error:
            self.stopped_by(error)
            return self
        self._note_change(watch.changed(function) if call.scenario else "")
        is_own, result = result is self._result, self._as_plain(result)
        for demand in case["demands"]:
            part, path = result, restore(demand["part"])
            try:
                for key in path:
                    part = part[key]
            except (LookupError, TypeError):
                self.outcomes.append(Outcome(result))
                self.misses.append(Miss(Fault.NO_RESULT if result is None else Fault.SHAPE, wrong_form(result)))
                break
            if "expected" in demand:
                expected = restore(demand["expected"])
                self._compare(part, path if is_own else None, expected, demand["what"], *demand["tolerance"])
            elif found := not_finite_array(part, tuple(demand["shape"])):
                self.outcomes.append(Outcome(part))
                self.misses.append(Miss(*found.named(demand["what"])))
        return self


def failing_outcomes(trials: list[Trial]) -> list[Outcome]:
    """Which of the trials failed, and with what."""
    return [each for place, trial in enumerate(trials) if trial.misses for each in (Outcome(place), *trial.outcomes)]


def _written(name: str, function: Any, given: list[str], keywords: dict[str, Any]) -> str:
    parameters = inspect.signature(function).parameters
    stars = {inspect.Parameter.VAR_POSITIONAL: "*", inspect.Parameter.VAR_KEYWORD: "**"}
    words = [f"{each}={each}" if each in keywords else stars.get(parameters[each].kind, "") + each for each in given]  # type: ignore[call-overload]
    return f"{name}({', '.join(words)})"
