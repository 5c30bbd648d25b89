"""What the page sent, checked as it is read."""

import math
import re
from typing import Any

from chalkgrad.errors import UsageError
from chalkgrad.notebooks.cells import mapping, text_of
from chalkgrad.notebooks.items import RubricItem

_MAX_NAME = 80


class Request:
    def __init__(self, body: Any, login: str) -> None:
        self._body, self._login = mapping(body), login

    @property
    def marker(self) -> str:
        """The login's name. Only where there is none may the page give one."""
        name = self._login or " ".join(self.text("marker").split())[:_MAX_NAME]
        if not name:
            raise UsageError("Give your name first.")
        return name

    def has(self, key: str) -> bool:
        return bool(self._body.get(key))

    def text(self, key: str) -> str:
        if not isinstance(value := self._body.get(key, ""), str):
            raise UsageError(f"`{key}` must be text.")
        return text_of(value)

    def id(self, key: str) -> str:
        return _checked_id(key, self._body.get(key))

    def ids(self, key: str) -> list[str]:
        if not isinstance(values := self._body.get(key, []), list):
            raise UsageError(f"`{key}` must be a list.")
        return list(dict.fromkeys(_checked_id(key, value) for value in values))

    def number(self, key: str) -> float | None:
        value = self._body.get(key)
        if value is not None and not (type(value) in (int, float) and abs(value) < 1e9 and math.isfinite(value)):
            raise UsageError("Points must be a number.")
        return None if value is None else round(float(value), 6)

    def item(self, key: str) -> RubricItem | None:
        if not self.has(key):
            return None
        item = Request(self._body[key], self._login)
        if (points := item.number("points")) is None:
            raise UsageError("Give the item's points. A deduction has a minus sign.")
        return RubricItem(points, " ".join(item.text("text").split()))


def _checked_id(key: str, value: Any) -> str:
    if not (isinstance(value, str) and re.fullmatch(r"[0-9a-z]{1,32}", value)):
        raise UsageError(f"`{key}` must hold an id.")
    return value
