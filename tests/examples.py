"""Every study on its own example file, run as a newcomer would: by accepting each suggestion."""

from functools import cache

import engine
from engine import registry
from engine.params import merged, nested

# What no file can suggest.
ANSWERS = {("scr",): 1000, ("convention",): "loss", ("flip",): ["equity"]}


def example_data(study):
    return {file.role: file.example() for file in registry.find(study).inputs[:1]}


@cache
def example_result(study):
    data, params = example_data(study), {}
    for _ in range(4):
        try:
            return engine.run(study, data, **params)
        except engine.InputError as error:
            if not error.questions:
                raise
            params = merged(params, *(nested(q.param, ANSWERS.get(q.param, q.suggestion)) for q in error.questions))
    raise AssertionError(f"{study} keeps asking")
