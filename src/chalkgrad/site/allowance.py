"""How often a student may see new marks. Worked out from the attempts themselves, so a refusal uses none of it."""

import math
from datetime import UTC, datetime, timedelta

from chalkgrad.site.attempts import Attempt

_LONG_AGO = datetime(1970, 1, 1, tzinfo=UTC)


class Allowance:
    """Each attempt takes one of `per_hour`, which come back one by one.

    The marks of an attempt past it are held until one has. A further attempt takes over that turn, and the marks of the one
    before stay held until they are published.
    """

    def __init__(self, per_hour: int, attempts: list[Attempt], now: datetime) -> None:
        each_takes, self._now = timedelta(hours=1) / per_hour, now
        spare = (per_hour - 1) * each_takes
        self.shown_at: dict[Attempt, datetime] = {}
        full_at, held = _LONG_AGO, None
        for attempt in attempts:
            if attempt.has_failed or attempt.by not in attempt.members:
                self.shown_at[attempt] = attempt.time
            elif held and self.shown_at[held] > attempt.time:
                self.shown_at[attempt], held = self.shown_at.pop(held), attempt
            else:
                self.shown_at[attempt], held = max(attempt.time, full_at - spare), attempt
                full_at = max(full_at, attempt.time) + each_takes
        missing = math.ceil(max(full_at - now, timedelta()) / each_takes)
        self.left = max(0, per_hour - missing)
        self.next_at = full_at - (min(missing, per_hour) - 1) * each_takes if missing else None
        """When one more comes back."""

    def shows(self, attempt: Attempt) -> bool:
        return attempt in self.shown_at and self.shown_at[attempt] <= max(self._now, attempt.time)
