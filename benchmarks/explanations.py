"""How many wrong answers get an explanation, and of what kind. `python -m benchmarks.explanations --help`"""

import argparse
import contextlib
import json
import logging
import random
import re
import statistics
import time
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from unittest import mock

import psutil

from chalkgrad.authoring.sample import Sampler
from chalkgrad.catalogue.variants import Catalogue
from chalkgrad.course import Course
from chalkgrad.marking import advice
from chalkgrad.marking.marker import Marker
from chalkgrad.marks import ExerciseMark
from chalkgrad.notebooks.submission import Submission

ROOT = Path(__file__).parents[1]
# Findings of any other kind relate the result to the right one.
KINDS = {
    "catalogue": "the catalogue's advice",
    "relation": "a relation to the right result",
    "ignored": "an ignored argument",
    "when": "when it goes wrong",
    "line": "the line to change",
    "not finite": "the line that makes NaN or inf",
    "exception": "an exception in plain words",
    "changed": "the line that changes an argument",
    "loop": "the loop that does not end",
    "call": "a failing call to paste",
}


@dataclass(frozen=True)
class Case:
    assignment: str
    exercise: str
    label: str
    source: str


@dataclass(frozen=True)
class Outcome:
    case: Case
    mark: ExerciseMark
    kinds: set[str]
    seconds: float


def catalogued(course: Course) -> Iterator[Case]:
    for name in course.names():
        for mistake in Sampler(course.assignment(name)).mistakes.variants:
            yield Case(name, mistake.exercise, mistake.name, mistake.source)


def listed(path: Path) -> Iterator[Case]:
    """Answers under headers of the form `## assignment exercise label`."""
    for block in re.split(r"^## ", path.read_text(), flags=re.MULTILINE)[1:]:
        header, _, source = block.partition("\n")
        yield Case(*header.split(), source.strip())


def cpu_seconds() -> float:
    """Of this process, and of the students' processes that have ended. Unlike the clock, it ignores other load."""
    return time.process_time() + sum(sum(child.cpu_times()[:4]) for child in psutil.Process().children())


def mark(marker: Marker, sampler: Sampler, case: Case) -> Outcome:
    """One wrong answer among the reference's, through the whole engine. Only its own exercise is marked."""
    kinds, seconds = set(), []

    def timed(*args, explain=advice.explain):
        started = cpu_seconds()
        explanations = explain(*args)
        seconds.append(cpu_seconds() - started)
        for each in explanations.values():
            kinds.update(finding.kind if finding.kind in KINDS else "relation" for finding in each.findings)
            kinds.update(["catalogue"] * bool(each.mistake) + ["call"] * bool(each.call))
        return explanations

    notebook = json.dumps(sampler.notebook(sampler.references | {case.exercise: case.source})).encode()
    only = {case.exercise: marker.scheme.checks[case.exercise]}
    with mock.patch.object(advice, "explain", timed), mock.patch.object(marker.scheme, "checks", only):
        marks = marker.mark(Submission("benchmark", {f"{case.assignment}.ipynb": notebook})).marks
    return Outcome(case, marks.exercises[0], kinds, sum(seconds))


def outcomes(course: Course, cases: list[Case], with_catalogue: bool) -> Iterator[Outcome]:
    for name in sorted({case.assignment for case in cases}):
        sampler = Sampler(course.assignment(name))
        with contextlib.closing(Marker(course.assignment(name), course.settings)) as marker:
            if not with_catalogue:
                marker.scheme.mistakes = Catalogue([], {})
            yield from (mark(marker, sampler, case) for case in cases if case.assignment == name)


def show(outcome: Outcome) -> None:
    case, mark = outcome.case, outcome.mark
    print(f"## {case.assignment} {case.exercise} {case.label}  {mark.earned:g} / {mark.points:g}", end="  ")
    print(f"[{', '.join(sorted(outcome.kinds))}] {outcome.seconds * 1000:.0f} ms")
    for text, check in {check.advice: check for check in reversed(mark.checks) if not check.passed}.items():
        print(f"  miss  {check.reason}", *text.splitlines(), sep="\n        ", flush=True)


def table(failed: list[Outcome]) -> Iterator[str]:
    counts = Counter(kind for outcome in failed for kind in outcome.kinds)
    rows = {title: counts[kind] for kind, title in KINDS.items() if counts[kind]}
    rows["**more than the failing call**"] = sum(bool(outcome.kinds - {"call"}) for outcome in failed)
    rows["**any of these**"] = sum(bool(outcome.kinds) for outcome in failed)
    yield f"\n| explanation | of {len(failed)} | share |\n|---|---|---|"
    yield from (f"| {title} | {count} | {count / len(failed):.1%} |" for title, count in rows.items())
    times = sorted(1000 * outcome.seconds for outcome in failed)
    median, slow = statistics.median(times), times[len(times) * 9 // 10]
    yield f"\nCPU time to explain one: median {median:.0f} ms, nine in ten under {slow:.0f} ms."


def main() -> None:
    parser = argparse.ArgumentParser(description="By default: every catalogued mistake, with the catalogue off.")
    parser.add_argument("--answers", type=Path, help="a file of wrong answers instead, with the catalogue on")
    parser.add_argument("--sample", type=int, help="only this many, drawn at random")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--only", default="", help="a regular expression for 'assignment exercise label'")
    parser.add_argument("--show", action="store_true", help="print each explanation")
    options = parser.parse_args()
    logging.basicConfig()
    logging.getLogger(advice.__name__).setLevel(logging.DEBUG)
    course = Course(ROOT)
    cases = listed(options.answers) if options.answers else catalogued(course)
    cases = [case for case in cases if re.search(options.only, f"{case.assignment} {case.exercise} {case.label}")]
    if options.sample:
        cases = random.Random(options.seed).sample(cases, options.sample)
    failed = []
    for outcome in outcomes(course, cases, with_catalogue=bool(options.answers)):
        failed += [] if outcome.mark.passed else [outcome]
        if options.show:
            show(outcome)
    print(*table(failed), sep="\n")


if __name__ == "__main__":
    main()
