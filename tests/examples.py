"""Every study on its own example file, run as a newcomer would: by accepting each suggestion."""

import tempfile
from functools import cache
from pathlib import Path

import engine
from app.render import spreadsheets
from engine import registry
from engine.params import merged, nested

# What no file can suggest.
ANSWERS = {("scr",): 1000, ("convention",): "loss", ("flip",): ["equity"]}


FOLDER = tempfile.TemporaryDirectory()


@cache
def example_data(study):
    def saved(file):
        kind, content = spreadsheets.example_file(file.example())
        (path := Path(FOLDER.name, f"{study}.{kind}")).write_bytes(content)
        return path

    return {file.role: saved(file) for file in registry.find(study).inputs[:1]}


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
