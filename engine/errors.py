"""Refusals: what is wrong with the input and, where an answer would settle it, the question to ask."""

import json
from collections.abc import Sequence
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict


class Value(BaseModel):
    """A frozen value that travels as JSON. Stored results hold these, so only ever add fields with defaults."""

    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True)


class Choice(Value):
    value: Any
    label: str


class Question(Value):
    """Something that cannot be known from the file, in words that anyone can answer.

    `param` is the path to the answer within the params: `("extract_date",)`, `("values", "status", "D")`.
    """

    text: str
    param: tuple[str, ...]
    kind: Literal["one", "several", "date", "number"] = "one"
    choices: tuple[Choice, ...] = ()
    suggestion: Any = None

    def __str__(self) -> str:
        name, *keys = self.param
        target = name + "".join(f"[{json.dumps(key, ensure_ascii=False)}]" for key in keys)
        listed = ", ".join(json.dumps(choice.value, ensure_ascii=False) for choice in self.choices)
        answer = {
            "one": f"one of {listed}",
            "several": f"a list of any of {listed}",
            "date": "a date (YYYY-MM-DD)",
            "number": "a number",
        }[self.kind]
        hint = (
            ""
            if self.suggestion is None
            else f"; perhaps {json.dumps(self.suggestion, default=str, ensure_ascii=False)}"
        )
        return f"{self.text} Set {target} to {answer}{hint}."


class Refusal(Exception):
    """A request that will not be carried out. `status` is the HTTP status that says why."""

    status = 400


class InputError(Refusal, ValueError):
    """Bad or ambiguous input. The message names the file, column, row and remedy, so it may quote a cell."""

    status = 422

    def __init__(self, problem: str, questions: Sequence[Question] = ()) -> None:
        super().__init__(problem, tuple(questions))
        self.problem = problem
        self.questions = tuple(questions)

    def __str__(self) -> str:
        return "\n".join(filter(None, [self.problem, *map(str, self.questions)]))


class ParamError(InputError):
    """A param is wrong whatever the data, so the message quotes no cell."""


class LimitError(InputError):
    """The input is past a stated limit, which the message names."""

    status = 413
