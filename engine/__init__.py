"""Numbers and verdicts: `run` a study, or `read` a file once to run several."""

from engine.errors import InputError, Question
from engine.findings import Finding
from engine.result import Result
from engine.runner import read, run

__all__ = ["Finding", "InputError", "Question", "Result", "read", "run"]
