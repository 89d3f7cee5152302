"""The shapes that people's input must have, whether it comes from the API or a form."""

import json
import math
import re
from datetime import date
from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field, StringConstraints

from engine import InputError

DEEPEST = 32
TOO_DEEP = f"The request is nested more than {DEEPEST} levels deep."
# PostgreSQL cannot store NUL, and UTF-8 cannot hold half of a surrogate pair.
NOT_TEXT = re.compile(r"[\x00\ud800-\udfff]")
# One line: no control characters.
Name = Annotated[
    str, StringConstraints(strip_whitespace=True, min_length=1, max_length=200, pattern=r"^[^\x00-\x1f\x7f]*$")
]
Text = Annotated[
    str,
    StringConstraints(
        strip_whitespace=True, min_length=1, max_length=2000, pattern=r"^[^\x00-\x08\x0b\x0c\x0e-\x1f\x7f]*$"
    ),
]
Day = Annotated[date, Field(ge=date(1900, 1, 1), le=date(2200, 1, 1))]
Money = Annotated[float, Field(ge=0, le=1e15)]


class Shape(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)


class Named(Shape):
    name: Name


def check_json(body: bytes) -> None:
    """A body that is not JSON at all is for its route to refuse."""
    try:
        value = json.loads(body)
    except RecursionError:
        raise InputError(TOO_DEEP) from None
    except ValueError:
        return
    check_plain(value)


def check_plain(value: object, depth: int = 0) -> None:
    """Refuse what Python reads from a request but JSON, a database or a page could not hold."""
    if depth > DEEPEST:
        raise InputError(TOO_DEEP)
    if isinstance(value, str) and (found := NOT_TEXT.search(value)):
        raise InputError(f"The request holds the character U+{ord(found[0]):04X}, which is not text. Take it out.")
    if isinstance(value, float) and not math.isfinite(value):
        raise InputError("The request holds NaN or an infinite number. Give a finite one.")
    if isinstance(value, int) and not -(2**63) <= value < 2**63:
        raise InputError("The request holds a whole number that is too large.")
    if isinstance(value, dict | list | tuple):
        for part in (*value, *value.values()) if isinstance(value, dict) else value:
            check_plain(part, depth + 1)
