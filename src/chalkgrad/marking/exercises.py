"""Marking the exercises of one submission, in order, so that each knows how the earlier ones went."""

import contextlib
import functools
import itertools
import re
from dataclasses import replace

from chalkgrad.core.compare import Fault
from chalkgrad.marking.advice import Answer, advise, check_marks, on_own_inputs, typing_advice, unreadable_attempt
from chalkgrad.marking.checker import MAX_RUNAWAYS, Checker, CheckResult
from chalkgrad.marking.stand_ins import dependencies_of, is_inexact
from chalkgrad.marking.tries import Dependencies, Plan, Try, best, carry_out, plans
from chalkgrad.marks import CheckMark, ExerciseMark
from chalkgrad.notebooks.items import ItemKind
from chalkgrad.notebooks.recover import Recovered
from chalkgrad.program.program import Moment, State
from chalkgrad.running.forked import ForkedRunner, StandIns
from chalkgrad.running.limits import Budget
from chalkgrad.running.process import Workspace
from chalkgrad.sandboxed import codec
from chalkgrad.sandboxed.messages import Kind, Reply
from chalkgrad.sandboxed.namespace import Step

_SHORT_LIMIT_SHARE = 0.01
_SHARE_FOR_ADVICE = 0.2


class ExerciseMarker:
    """`for_reference` is a workspace without the student's files."""

    def __init__(self, checker: Checker, recovered: Recovered, workspace: Workspace, for_reference: Workspace) -> None:
        self._checker, self._scheme = checker, checker.scheme
        self._program, self._answers = recovered.program, recovered.answers
        self._workspace, self._for_reference = workspace, for_reference
        self.stopped: dict[Step, str] = {}
        self._runner = ForkedRunner(workspace, self._program, State(()), stopped=self.stopped)
        self._counted: dict[str, Try] = {}

    def mark_all(self, shown_with: Checker | None) -> tuple[ExerciseMark, ...]:
        """`shown_with` has the student's own inputs. With none, nothing is explained."""
        formulas = [name for name in self._scheme.checks if self._scheme.items[name].kind is ItemKind.FORMULA]
        with contextlib.closing(self._runner):
            # Formulas run before any other code is loaded, so that no search can hide behind a name such as `sqrt`.
            tried = {name: self._first_try(name, Dependencies()) for name in formulas}
            self._runner.clear()
            notes = {name: self._settle(name, tried.get(name)) for name in self._scheme.checks}
        # Advice comes when every mark is settled, and has time of its own, so that it cannot move one.
        budget = Budget(self._workspace.budget.seconds * _SHARE_FOR_ADVICE)
        workspace = replace(self._workspace, budget=budget)
        marks = [self._mark(name, note, workspace, shown_with) for name, note in notes.items()]
        return tuple(
            replace(mark, bonus=self._scheme.items[mark.name].bonus, gives_away=self._given_away_by(mark.name))
            for mark in marks
        )

    def _given_away_by(self, name: str) -> tuple[str, ...]:
        """Its feedback has results of the reference's own answer, and whatever the student's code made of the stand-ins'.

        A right formula has nothing left to give away. To say that of a value or a choice would tell its verdict.
        """
        behind = self._scheme.secrets_behind([name, *self._counted[name].plan.stand_ins])
        kept = (each for each in behind if self._scheme.items[each].is_assigned or not self._counted[each].passed)
        return tuple(each for each in kept if each != name)

    def _first_try(self, name: str, uses: Dependencies) -> Try:
        self._workspace.budget.start_exercise()
        return self._run(name, plans([self._program.at_check(name)], uses)[0], self._runner)

    def _settle(self, name: str, as_formula: Try | None) -> str:
        """Decide which try counts, and return the note that explains the choice."""
        uses = Dependencies() if as_formula else dependencies_of(name, self._counted, self._program, self._checker)
        # For a formula, a value or a choice, a second try would be a second guess.
        if self._scheme.items[name].is_secret:
            tries = [as_formula or self._only_try(name, uses)]
        elif not (tries := [self._first_try(name, uses)])[0].passed:
            uses = replace(uses, others_are_inexact=self._any_is_inexact(uses.others))
            states = [tries[0].plan.state, *self._program.later_states(name, self._asked_for(tries[0]))]
            tries = carry_out(plans(states, uses), functools.partial(self._try, name), tries)
        counted = best(tries, uses)
        note = self._note(name, counted, tries, uses)
        self._counted[name] = counted
        return note

    def _only_try(self, name: str, uses: Dependencies) -> Try:
        """A value that is worked out by calling a function with a slip, or an inexact one, is worked out with the reference's.

        If that raises, as when the student's own takes a further argument, no guess has been made yet.
        """
        self._workspace.budget.start_exercise()
        state = self._program.at_check(name)
        stand_ins = uses.failed + uses.callers + (uses.others if self._any_is_inexact(uses.others) else ())
        is_worked_out = self._scheme.items[name].kind is ItemKind.VALUE and self._program.calls(name) & set(stand_ins)
        made = self._try(name, Plan(state, stand_ins)) if is_worked_out else None
        return made if made and not made.raised else self._run(name, Plan(state), self._runner)

    def _any_is_inexact(self, names: tuple[str, ...]) -> bool:
        return any(is_inexact(self._counted[each], self._scheme) for each in names)

    def _asked_for(self, made: Try) -> set[str]:
        """The names that the checks called, directly or in a scenario."""
        requests = [codec.decode_call(result.calls[-1].request) for result in made.results if result.calls]
        return self._scheme.roots & {
            word for each in requests for word in re.findall(r"\w+", f"{each.name} {each.scenario}")
        }

    def _try(self, name: str, plan: Plan) -> Try | None:
        if self._workspace.budget.available <= 0:
            self._workspace.budget.cut_short = True
            return None
        if not plan.stand_ins:
            return self._run(name, plan, self._runner)
        # How a statement was stopped is shown to the student, and could tell what a stand-in had answered.
        stopped = dict(self.stopped) if self._scheme.secrets_behind(plan.stand_ins) else self.stopped
        with contextlib.closing(self._start(plan, self._workspace, stopped)) as runner:
            made = self._run(name, plan, runner)
        # The reference may be unable to work with the student's own objects.
        calls = [call for result in made.results for call in result.calls]
        blocked = {Reply.decode(call.reply).text for call in calls if call.kind == Kind.BLOCKED}
        if blocked.isdisjoint(plan.stand_ins):
            return made
        rest = tuple(each for each in plan.stand_ins if each not in blocked)
        return self._try(name, replace(plan, stand_ins=rest)) if rest else None

    def _start(self, plan: Plan, workspace: Workspace, stopped: dict[Step, str]) -> ForkedRunner:
        stand_ins = None
        if names := plan.stand_ins:
            stand_ins = StandIns(
                names,
                replace(self._for_reference, budget=workspace.budget),
                self._scheme.standing_in(names),
                taking_objects=tuple(filter(self._takes_objects, names)),
                repeatable=tuple(filter(self._scheme.program().is_repeatable, names)),
            )
        return ForkedRunner(workspace, self._program, plan.state, stand_ins, stopped)

    def _takes_objects(self, name: str) -> bool:
        """Its checks tell, by needing a scenario. Any other function's steps could be traced through such an object."""
        last_calls = (result.calls[-1] for result in self._counted[name].results if result.calls)
        return any(codec.decode_call(call.request).scenario for call in last_calls)

    def _run(self, name: str, plan: Plan, runner: ForkedRunner) -> Try:
        item, answer = self._scheme.items[name], plan.state.definition(name)
        meaning_of = self._program.meanings(plan.state, self._scheme.checks) if item.kind is ItemKind.FORMULA else None
        if objection := item.objection(answer.source if answer else "", meaning_of):
            return Try(
                plan, [CheckResult(check, False, objection, fault=Fault.ERROR) for check in self._scheme.checks[name]]
            )
        if item.kind is ItemKind.FORMULA:
            runner.load(self._program.alone(plan.state, name))
        else:
            runner.go_to(plan.state)
        start_check = functools.partial(runner.start_check, _SHORT_LIMIT_SHARE if plan.has_short_limit else 1)
        made = Try(
            plan, self._checker.exercise(name, runner.ask, start_check, 1 if plan.has_short_limit else MAX_RUNAWAYS)
        )
        # An answer that failed may have left its process in any state. A formula runs without the rest of the notebook,
        # and a value or a choice is only read. Later code can tell whether its process is new, and so their verdicts.
        may_have_harmed = name in self._answers and not (item.is_secret or made.passed)
        if may_have_harmed and not self._program.only_computes(name):
            runner.close()
        return made

    def _failed_before(self, name: str) -> list[str]:
        """The earlier exercises that this one uses, and that lost marks. Naming a value or a choice would tell its verdict."""
        before = itertools.takewhile(lambda each: each != name, self._counted)
        earlier = (each for each in before if not self._scheme.items[each].is_assigned)
        return [each for each in earlier if not self._counted[each].passed and each in self._program.used_by(name)]

    def _note(self, name: str, counted: Try, tries: list[Try], uses: Dependencies) -> str:
        notes, plan = [], counted.plan
        alone = max((each.score for each in tries if not each.plan.stand_ins), default=(0, -1))
        failed = self._failed_before(name)
        if plan.stand_ins and self._scheme.items[name].is_secret:
            notes.append(f"Worked out with a correct {_listed(plan.stand_ins)} in place of yours.")
        elif counted.score > alone and not set(plan.stand_ins).isdisjoint(uses.others):
            notes.append(
                f"This {'raises an error' if tries[0].raised else 'loses marks'} with your {_listed(plan.stand_ins)}, "
                "so it was marked with the reference's. Does one of yours return a list where an array is due, or "
                "fewer digits, as float32 does?"
            )
        # Also at equal marks, since the advice is then about that run.
        elif counted.score > alone or not set(plan.stand_ins).isdisjoint(failed):
            replaced = tuple(each for each in plan.stand_ins if each in failed) or plan.stand_ins
            notes.append(f"Marked with a correct {_listed(replaced)} in place of yours, so that slip costs once.")
        if plan.state.moment is not Moment.CHECK:
            notes.append("Marked as your whole notebook leaves it. In Restart and Run All, its check cell fares worse.")
        if not counted.passed and (blockers := tuple(each for each in failed if each not in plan.stand_ins)):
            notes.append(f"This builds on {_listed(blockers)}, which lost marks and may be what blocks it.")
        return " ".join(notes)

    def _mark(self, name: str, note: str, workspace: Workspace, shown_with: Checker | None) -> ExerciseMark:
        counted, item = self._counted[name], self._scheme.items[name]
        # A class written whole answers its later steps too, and a name can be bound in ways that no parser sees.
        # Whether a value or a choice counts as answered is shown early, so that goes by its form and not its verdict.
        shows_work = (
            each.ended(Kind.VALUE) if item.is_assigned else each.passed or each.earned for each in counted.results
        )
        if name not in self._answers and not any(shows_work):
            if attempted := unreadable_attempt(self._program, item, counted.results):
                return ExerciseMark(name, tuple(attempted))
            checks = [
                CheckMark(each.description, each.points, False, "not answered") for each in self._scheme.checks[name]
            ]
            return ExerciseMark(name, tuple(checks), answered=False)
        if counted.passed or not shown_with:
            return ExerciseMark(name, tuple(check_marks(counted.results)), note=note)
        # Advice would blame this exercise for what a badly wrong one before it does.
        blockers = [self._counted[each] for each in self._failed_before(name) if each not in counted.plan.stand_ins]
        is_blocked = any(2 * each.score[0] < sum(result.check.points for result in each.results) for each in blockers)
        with contextlib.closing(self._start(counted.plan, workspace, dict(self.stopped))) as runner:
            results = on_own_inputs(shown_with, runner, counted.results)
            if slipped := typing_advice(self._program, item, self._answers.get(name, ""), results):
                return ExerciseMark(name, tuple(slipped), note=note)
            answer = Answer(name, counted.plan.state.steps, runner, counted.results, self._program.is_repeatable(name))
            # There is no use in calling what a syntax error has left undefined.
            is_callable = not self._program.problems.get(name)
            show_call = workspace.server.settings.show_failing_call and is_callable
            checks = check_marks(results) if is_blocked else advise(self._checker, answer, results, show_call)
            return ExerciseMark(name, tuple(checks), note=note)


def _listed(names: tuple[str, ...]) -> str:
    return " and ".join(f"`{name}`" for name in names)
