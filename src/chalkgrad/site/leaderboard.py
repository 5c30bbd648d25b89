"""The class's scores under pseudonyms."""

from collections import defaultdict
from typing import NamedTuple

from chalkgrad.files import digest
from chalkgrad.site.allowance import Allowance
from chalkgrad.site.progress import Progress

_SHOWN = 20


class Row(NamedTuple):
    rank: int
    pseudonym: str
    score: float
    is_own: bool


def leaderboard(progress: Progress) -> dict[str, list[Row]]:
    """By exercise: the leaders and the student's own row, each by the latest attempt whose marks its owner has seen."""
    switches, service = progress.switches, progress.service
    scores: dict[str, dict[str, float]] = defaultdict(dict)
    for folder, attempts in service.attempts.by_folder[progress.name].items() if switches.leaderboard else ():
        allowance = Allowance(service.course.settings.attempts_per_hour, attempts, progress.now)
        for outcome in (each.outcome for each in attempts if each.outcome and allowance.shows(each)):
            for exercise, score in (outcome.scores or {}).items():
                scores[exercise][folder] = score
    boards = {}
    for exercise, own in scores.items():
        order = sorted(own, key=own.__getitem__, reverse=switches.leaderboard == "highest")
        values = [own[each] for each in order]
        boards[exercise] = [
            Row(
                values.index(own[each]) + 1,
                f"entrant {digest(switches.secret, each)[:5]}",
                own[each],
                each == progress.folder,
            )
            for place, each in enumerate(order)
            if place < _SHOWN or each == progress.folder
        ]
    return boards
