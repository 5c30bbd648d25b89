"""`selfcheck.json`, which `build` writes and the notebook's checks read. Without it they work on their own examples."""

from __future__ import annotations

import base64
import json
import zlib
from pathlib import Path
from typing import Any

RECORD_FILE = "selfcheck.json"


def read_record(path: Path) -> dict[str, Any]:
    try:
        return dict(json.loads(path.read_bytes(), object_hook=_with_bytes))
    except (OSError, ValueError, TypeError, zlib.error):
        return {}


def _with_bytes(found: dict[str, Any]) -> Any:
    return zlib.decompress(base64.b64decode(found["zlib"]), -15) if found.keys() == {"zlib"} else found


def as_json(value: Any) -> str:
    """On one line. An array's bytes keep every digit, since a tie or a sum of 1 may be the point of a case."""
    return json.dumps(
        value,
        separators=(",", ":"),
        default=lambda data: {"zlib": base64.b64encode(zlib.compress(data)[2:-4]).decode()},
    )
