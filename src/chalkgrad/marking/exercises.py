"""Marking the exercises of one submission, in order, so that each knows how the earlier ones went."""

import contextlib
import functools
import itertools
import re
from dataclasses import replace

from chalkgrad.marking.advice import Answer, advise
from chalkgrad.marking.checker import MAX_RUNAWAYS, Checker, CheckResult, Outcome
from chalkgrad.marking.stand_ins import help_for
from chalkgrad.marking.tries import Help, Plan, Try, best, carry_out, plans
from chalkgrad.marks import CheckMark, ExerciseMark
from chalkgrad.notebooks.items import ItemKind
from chalkgrad.notebooks.program import Moment, State
from chalkgrad.notebooks.recover import Recovered
from chalkgrad.running.forked import ForkedRunner, StandIns
from chalkgrad.running.limits import Budget
from chalkgrad.running.process import Workspace
from chalkgrad.sandboxed import codec
from chalkgrad.sandboxed.messages import Kind, Reply
from chalkgrad.sandboxed.namespace import Step

_SHARE_WHEN_HURRIED = 0.01
_SHARE_FOR_ADVICE = 0.2


class ExerciseMarker:
    """`for_reference` is a workspace without the student's files."""

    def __init__(self, checker: Checker, recovered: Recovered, workspace: Workspace, for_reference: Workspace) -> None:
        self._checker, self._scheme = checker, checker.scheme
        self._program, self._answers = recovered.program, recovered.answers
        self._workspace, self._for_reference = workspace, for_reference
        self.stopped: dict[Step, str] = {}
        self._runner = ForkedRunner(workspace, self._program, State(()), stopped=self.stopped)
        self._reference = ForkedRunner(replace(for_reference, budget=workspace.budget), self._scheme.program())
        self._counted: dict[str, Try] = {}

    def mark_all(self, explains: bool = True) -> tuple[ExerciseMark, ...]:
        formulas = [name for name in self._scheme.checks if self._scheme.items[name].kind is ItemKind.FORMULA]
        with contextlib.closing(self._runner), contextlib.closing(self._reference):
            # Formulas run before any other code is loaded, so that no search can hide behind a name such as `sqrt`.
            tried = {name: self._first_try(name, Help()) for name in formulas}
            self._runner.clear()
            notes = {name: self._settle(name, tried.get(name)) for name in self._scheme.checks}
        # Advice comes when every mark is settled, and has time of its own, so that it cannot move one.
        budget = Budget(self._workspace.budget.seconds * _SHARE_FOR_ADVICE)
        workspace = replace(self._workspace, budget=budget) if explains else None
        self._reference = ForkedRunner(replace(self._for_reference, budget=budget), self._scheme.program())
        with contextlib.closing(self._reference):
            marks = [self._mark(name, note, workspace) for name, note in notes.items()]
        return tuple(replace(mark, bonus=self._scheme.items[mark.name].bonus) for mark in marks)

    def _first_try(self, name: str, help: Help) -> Try:
        self._workspace.budget.start_exercise()
        return self._run(name, plans([self._program.at_check(name)], help)[0], self._runner)

    def _settle(self, name: str, as_formula: Try | None) -> str:
        """Decide which try counts, and return the note that explains the choice."""
        help = Help() if as_formula else help_for(name, self._counted, self._program, self._scheme)
        tries = [as_formula or self._first_try(name, help)]
        if not tries[0].passed:
            # For a formula, a value or a choice, a second state would be a second guess.
            is_secret = self._scheme.items[name].is_secret
            later = [] if is_secret else self._program.later_states(name, self._asked_for(tries[0]))
            tries = carry_out(plans([tries[0].plan.state, *later], help), functools.partial(self._try, name), tries)
        counted = best(tries, help)
        counted = replace(counted, results=[self._naming_blanks(each) for each in counted.results])
        self._checker.verify(counted.results)
        note = self._note(name, counted, tries, help)
        self._counted[name] = counted
        return note

    def _naming_blanks(self, result: CheckResult) -> CheckResult:
        """A leftover stub is not run, so Python's own words would deny that the notebook defines it."""
        missing = re.match(r"NameError: name '(\w+)' is not defined", result.reason)
        if not missing or missing[1] not in self._scheme.checks or missing[1] in self._answers:
            return result
        return result.failing(f"it uses `{missing[1]}`, which is not answered{result.reason[missing.end() :]}")

    def _asked_for(self, made: Try) -> set[str]:
        """The names that the checks called, directly or in a scenario."""
        requests = [codec.decode(result.calls[-1].request, generators=True) for result in made.results if result.calls]
        return self._scheme.roots & {word for each in requests for word in re.findall(r"\w+", f"{each[0]} {each[1]}")}

    def _try(self, name: str, plan: Plan) -> Try | None:
        if self._workspace.budget.available <= 0:
            self._workspace.budget.cut_short = True
            return None
        if not plan.stand_ins:
            return self._run(name, plan, self._runner)
        with contextlib.closing(self._start(plan, self._workspace, self.stopped)) as runner:
            made = self._run(name, plan, runner)
        # The reference cannot stand in for a function that is given something other than plain data.
        calls = [call for result in made.results for call in result.calls]
        blocked = {Reply.decode(call.reply).text for call in calls if call.kind == Kind.BLOCKED}
        if blocked.isdisjoint(plan.stand_ins):
            return made
        rest = tuple(each for each in plan.stand_ins if each not in blocked)
        return self._try(name, replace(plan, stand_ins=rest)) if rest else None

    def _start(self, plan: Plan, workspace: Workspace, stopped: dict[Step, str]) -> ForkedRunner:
        stand_ins = StandIns(plan.stand_ins, self._reference) if plan.stand_ins else None
        return ForkedRunner(workspace, self._program, plan.state, stand_ins, stopped)

    def _run(self, name: str, plan: Plan, runner: ForkedRunner) -> Try:
        item, answer = self._scheme.items[name], plan.state.definition(name)
        if objection := item.objection(answer.source if answer else ""):
            return Try(plan, [CheckResult(check, Outcome.FAILED, objection) for check in self._scheme.checks[name]])
        if item.kind is ItemKind.FORMULA:
            runner.load(self._program.alone(plan.state, name))
        else:
            runner.go_to(plan.state)
        start_check = functools.partial(runner.start_check, _SHARE_WHEN_HURRIED if plan.hurried else 1)
        made = Try(plan, self._checker.exercise(name, runner.ask, start_check, 1 if plan.hurried else MAX_RUNAWAYS))
        # An answer that failed may have left its process in any state. A formula runs without the rest of the notebook.
        may_have_harmed = name in self._answers and item.kind is not ItemKind.FORMULA and not made.passed
        if may_have_harmed and not self._program.only_computes(name):
            runner.close()
        return made

    def _failed_before(self, name: str) -> list[str]:
        """The earlier exercises that this one uses, and that lost marks."""
        earlier = itertools.takewhile(lambda each: each != name, self._counted)
        return [each for each in earlier if not self._counted[each].passed and each in self._program.used_by(name)]

    def _note(self, name: str, counted: Try, tries: list[Try], help: Help) -> str:
        notes, plan = [], counted.plan
        alone = max(each.score for each in tries if not each.plan.stand_ins)
        failed = self._failed_before(name)
        if counted.score > alone and not set(plan.stand_ins).isdisjoint(help.others):
            notes.append(
                f"This raises an error with your {_listed(plan.stand_ins)}, so it was marked with the reference's. "
                "Does one of yours return a list where an array is due?"
            )
        elif counted.score > alone:
            replaced = tuple(each for each in plan.stand_ins if each in failed) or plan.stand_ins
            notes.append(f"Marked with a correct {_listed(replaced)} in place of yours, so that slip costs once.")
        if plan.state.moment is not Moment.CHECK:
            notes.append("Marked as your whole notebook leaves it. In Restart and Run All, its check cell fares worse.")
        if not counted.passed and (blockers := tuple(each for each in failed if each not in plan.stand_ins)):
            notes.append(f"This builds on {_listed(blockers)}, which lost marks and may be what blocks it.")
        return " ".join(notes)

    def _mark(self, name: str, note: str, workspace: Workspace | None) -> ExerciseMark:
        """`workspace` is for explaining what was lost. With none, nothing is explained."""
        counted = self._counted[name]
        # A class written whole answers its later steps too, and a name can be bound in ways that no parser sees.
        if name not in self._answers and not any(result.passed for result in counted.results):
            checks = [
                CheckMark(each.description, each.points, False, "not answered") for each in self._scheme.checks[name]
            ]
            return ExerciseMark(name, tuple(checks), answered=False)
        # Advice would blame this exercise for what a badly wrong one before it does.
        blockers = [self._counted[each] for each in self._failed_before(name) if each not in counted.plan.stand_ins]
        if not workspace or any(
            2 * each.score[0] < sum(result.check.points for result in each.results) for each in blockers
        ):
            checks = [
                CheckMark(each.check.description, each.check.points, each.passed, each.reason)
                for each in counted.results
            ]
            return ExerciseMark(name, tuple(checks), note=note)
        start = functools.partial(self._start, counted.plan, workspace, dict(self.stopped))
        show_call = self._workspace.server.settings.show_failing_call
        checks = advise(self._checker, Answer(name, counted.plan.state.steps, start), counted.results, show_call)
        return ExerciseMark(name, tuple(checks), note=note)


def _listed(names: tuple[str, ...]) -> str:
    return " and ".join(f"`{name}`" for name in names)
