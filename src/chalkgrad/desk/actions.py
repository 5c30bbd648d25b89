"""What the page can ask for. Each action takes a request, and returns what goes back as JSON."""

import functools
import statistics
from collections import Counter, defaultdict
from pathlib import PurePosixPath
from typing import TYPE_CHECKING, Any

from chalkgrad.course import Course
from chalkgrad.desk import shown
from chalkgrad.desk.class_work import ClassWork
from chalkgrad.desk.request import Request
from chalkgrad.errors import UsageError
from chalkgrad.files import digest
from chalkgrad.gradebook import answers, claims, earlier_work, hand_marks, rubrics
from chalkgrad.gradebook.answers import Answer, Mark
from chalkgrad.gradebook.desk_tables import Conflict, Database, Question, questions_of
from chalkgrad.notebooks.attached import attached_in
from chalkgrad.pages.answer_work import answer_work
from chalkgrad.pages.templates import comment_html

if TYPE_CHECKING:
    from sqlalchemy import Connection

Reply = dict[str, Any]
# A page fetches its next answer while the marker reads this one, but the last few are left for whoever is ready.
_LEFT_FOR_OTHERS = 4
ABOUT_A_QUESTION = ("question", "board", "look", "open", "next", "leave", "notebook", "save", "undo", "item")
_EXCERPT, _COMMENTS_OFFERED = 90, 200
_item_html = functools.lru_cache(maxsize=512)(comment_html)


class Actions:
    def __init__(self, course: Course) -> None:
        self._course, self._database = course, Database(course)
        self._works: dict[str, ClassWork] = {}

    def do(self, name: str, body: Any, login: str) -> Reply:
        request = Request(body, login)
        if name == "overview":
            return self._overview()
        if name not in ABOUT_A_QUESTION:
            raise UsageError(f"The desk has no action {name!r}.")
        with self._database.reading() as db:
            question = self._questions(db, request.text("assignment")).get(request.text("question"))
        if question is None:
            raise UsageError("The gradebook has no such question.")
        reply: Reply = getattr(self, f"_{name}")(question, request)
        return reply

    def attached_file(self, assignment: str, answer: str, number: int) -> tuple[str, bytes]:
        """Its ending and its bytes. Only what the marked notebook lists can be had."""
        with self._database.reading() as db:
            student = answers.student_of(db, answer)
        work = self._work(assignment)
        files = dict(enumerate(attached_in(work.notebook(student).own_metadata), start=1)) if student else {}
        if not (student and number in files and files[number].copy):
            raise UsageError("There is no such file.")
        return PurePosixPath(files[number].copy).suffix, (work.path(student).parent / files[number].copy).read_bytes()

    def _work(self, assignment: str) -> ClassWork:
        if assignment not in self._works:
            self._works[assignment] = ClassWork(self._course, self._course.assignment(assignment))
        return self._works[assignment]

    def _questions(self, db: "Connection", assignment: str) -> dict[str, Question]:
        return questions_of(db, assignment, self._work(assignment).items())

    def _overview(self) -> Reply:
        found = {}
        with self._database.reading() as db:
            waiting = answers.waiting_counts(db)
            for name in self._course.names():
                students = self._course.students(name)
                if any(self._work(name).path(student).exists() for student in students):
                    found[name] = [
                        {"name": key, "by_hand": each.item.by_hand, "waiting": waiting.get(each.cell_id, 0)}
                        for key, each in self._questions(db, name).items()
                    ]
        listed = [{"name": name, "questions": questions} for name, questions in found.items() if questions]
        if not listed:
            raise UsageError(self._why_nothing_is_listed())
        return {"course": digest(str(self._course.root))[:12], "assignments": listed, "styles": shown.code_styles()}

    def _why_nothing_is_listed(self) -> str:
        marked = [
            name
            for name in self._course.names()
            if any(self._work(name).path(student).parent.is_dir() for student in self._course.students(name))
        ]
        if others := [name for name in marked if not self._work(name).items()]:
            return f"Mark {', '.join(others)} in formgrader. The desk needs the notebook source/NAME/NAME.ipynb."
        return "Nothing has been marked yet. Run `chalkgrad grade NAME`, and then come back."

    def _question(self, question: Question, request: Request) -> Reply:
        texts = shown.question_html(question.item, self._work(question.assignment).assignment)
        return {"points": question.points, "by_hand": question.item.by_hand, **texts}

    def _in_order(self, question: Question, found: dict[str, Answer]) -> list[Answer]:
        students = {key: answer.student for key, answer in found.items()}
        return [found[key] for key in self._work(question.assignment).in_order(question.item.name, students)]

    def _board(self, question: Question, request: Request) -> Reply:
        """All that others can change. The page asks every few seconds, which also renews its claims."""
        with self._database.writing(question) as db:
            rubrics.follow_guide(db, question)
            claims.renew(db, question, request.id("tab"), request.marker, request.ids("holding"))
        with self._database.reading() as db:
            found, rubric = answers.read_answers(db, question), answers.read_rubric(db, question.cell_id)
            others, in_guide = (
                claims.claimed_by_others(db, question, request.id("tab")),
                rubrics.guide_items(db, question),
            )
            names = answers.student_names(db) if request.has("names") else {}
        work = self._work(question.assignment)
        work.refresh([answer.student for answer in found.values()])
        listed = self._in_order(question, found)
        uses = Counter(key for answer in listed for key in answer.mark.applied)
        comments = Counter(answer.mark.comment for answer in listed if answer.mark.comment)
        return {
            "answers": [
                _summary(answer, names)
                | {
                    "text": _excerpt(work.text(answer.student, question.item.name), question),
                    "held_by": others.get(answer.id),
                }
                for answer in listed
            ],
            "rubric": [
                {
                    "id": key,
                    **item._asdict(),
                    "html": _item_html(item.text),
                    "uses": uses[key],
                    "in_guide": key in in_guide,
                }
                for key, item in rubric.items()
            ],
            "markers": _markers(listed),
            "comments": [text for text, _ in comments.most_common(_COMMENTS_OFFERED)],
        }

    def _shown(self, question: Question, request: Request, key: str) -> Reply:
        work, item = self._work(question.assignment), question.item
        with self._database.reading() as db:
            answer = answers.read_answer(db, question, key)
            history, others = hand_marks.history(db, answer), claims.claimed_by_others(db, question, request.id("tab"))
            names = answers.student_names(db) if request.has("names") else {}
            earlier = earlier_work.read(db, key) if answer.state == "review" else None
        notebook = work.notebook(answer.student)
        return _summary(answer, names) | {
            **answer.mark._asdict(),
            "version": answer.version(answer_work(notebook, item.name).fingerprint),
            "mark_id": answer.mark_id,
            "extra": answer.extra,
            "history": history,
            "held_by": others.get(key),
            "html": shown.answer_html(notebook, work.path(answer.student).parent, item),
            "earlier": shown.earlier_html(earlier, notebook, item) if earlier else "",
            "figures": shown.figures_html(notebook, item),
            "files": shown.files_html(notebook, question.assignment, key, request.has("names")),
        }

    def _look(self, question: Question, request: Request) -> Reply:
        return self._shown(question, request, request.id("answer"))

    def _open(self, question: Question, request: Request) -> Reply:
        with self._database.writing(question) as db:
            key = answers.read_answer(db, question, request.id("answer")).id
            claims.claim(db, question, request.id("tab"), request.marker, [key, *request.ids("holding")])
        return self._shown(question, request, key)

    def _next(self, question: Question, request: Request) -> Reply:
        """Claims the first answer after `after` that waits and that nobody has. The reply is empty if there is none."""
        tab, holding = request.id("tab"), request.ids("holding")
        with self._database.writing(question) as db:
            listed = self._in_order(question, answers.read_answers(db, question))
            taken = {*claims.claimed_by_others(db, question, tab), *holding}
            start = next((place + 1 for place, each in enumerate(listed) if each.id == request.text("after")), 0)
            free = [each.id for each in listed[start:] + listed[:start] if each.waits and each.id not in taken]
            chosen = free[:1] if len(free) > _LEFT_FOR_OTHERS or not request.has("early") else []
            claims.claim(db, question, tab, request.marker, holding + chosen)
        return self._shown(question, request, chosen[0]) if chosen else {}

    def _leave(self, question: Question, request: Request) -> Reply:
        with self._database.writing(question) as db:
            claims.claim(db, question, request.id("tab"), request.marker, [])
        return {}

    def _notebook(self, question: Question, request: Request) -> Reply:
        with self._database.reading() as db:
            student = answers.read_answer(db, question, request.id("answer")).student
        work = self._work(question.assignment)
        return {"html": shown.notebook_html(work.notebook(student), work.path(student).parent, question.item)}

    def _with_work(self, db: "Connection", question: Question, key: str) -> tuple[Answer, str]:
        answer = answers.read_answer(db, question, key)
        notebook = self._work(question.assignment).notebook(answer.student)
        return answer, answer_work(notebook, question.item.name).fingerprint

    def _save(self, question: Question, request: Request) -> Reply:
        mark = Mark(request.ids("applied"), request.number("adjustment"), request.text("comment").rstrip())
        with self._database.writing(question) as db:
            answer, work = self._with_work(db, question, request.id("answer"))
            if not hand_marks.is_saved(db, request.id("id")):
                if answer.version(work) != request.text("version"):
                    raise Conflict("The answer was marked by someone else, or handed in again, while you had it open.")
                hand_marks.save(db, question, answer, mark, request.id("id"), request.marker, work)
                answer = answers.read_answer(db, question, answer.id)
        # If another mark has followed a repeated one, the page has not seen it, and must not build on it.
        version = answer.version(work) if answer.mark_id == request.id("id") else ""
        return {"version": version, "summary": _standing(answer), "mark": answer.mark._asdict()}

    def _undo(self, question: Question, request: Request) -> Reply:
        """The mark that is named, or else the marker's last."""
        with self._database.writing(question) as db:
            if request.has("id"):
                key, mark_id = request.id("answer"), request.id("id")
            else:
                key, mark_id = hand_marks.last_by(db, question, request.marker)
            answer, work = self._with_work(db, question, key)
            hand_marks.undo(db, question, answer, mark_id, request.marker, work)
            claims.claim(db, question, request.id("tab"), request.marker, [key])
        return self._shown(question, request, key)

    def _item(self, question: Question, request: Request) -> Reply:
        with self._database.writing(question) as db:
            return {
                "moved": rubrics.change_item(db, question, request.id("id"), request.item("old"), request.item("new"))
            }


def _standing(answer: Answer) -> Reply:
    return {"state": answer.state, "score": answer.score, "automatic": answer.automatic, "marker": answer.marker}


def _excerpt(text: str, question: Question) -> str:
    """Everyone's code begins with the same line, so its last is shown."""
    return (text.rstrip().rpartition("\n")[2] if question.item.cell.kind == "code" else text).strip()[:_EXCERPT]


def _summary(answer: Answer, names: dict[str, str]) -> Reply:
    return {"id": answer.id, "name": names.get(answer.student) or f"Answer {answer.id[:5]}", **_standing(answer)}


def _markers(listed: list[Answer]) -> list[Reply]:
    scores = defaultdict(list)
    for answer in listed:
        if answer.score is not None:
            scores[answer.marker].append(answer.score)
    return [{"name": name, "count": len(own), "mean": statistics.fmean(own)} for name, own in sorted(scores.items())]
