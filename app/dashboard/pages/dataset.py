"""One file: how it was read, what it suits, and how to correct the reading."""

from typing import Any

from dash import html

from app.dashboard import param_fields, parts
from app.dashboard.forms import Form, Values, action
from app.dashboard.pages.data import size
from app.dashboard.routes import Page, Query, page
from app.dashboard.visitor import go, refresh
from app.render.cells import cell_text
from app.services import datasets
from app.services.access import Caller
from app.store.models import Dataset
from engine import InputError, registry, wording
from engine.reading.table import Table
from engine.study import AnyStudy, Input, Opened

PREVIEW_ROWS, PREVIEW_COLUMNS = 6, 30
DATE_FORMATS = {
    None: "Work it out",
    "dmy": "Day first",
    "mdy": "Month first",
    "excel": "Spreadsheet day numbers",
    "excel_1904": "Spreadsheet day numbers, from 1904",
}
ERASING = (
    "The file is destroyed, and its runs can no longer be replayed here. Its fingerprint and their results stay, "
    "with any table of rejected rows that analysts can see."
)
DECIMALS = {None: "Work it out", ".": "A point: 1,234.5", ",": "A comma: 1.234,5"}


@page("/data/<dataset_id>")
def dataset_page(caller: Caller, query: Query, dataset_id: str) -> Page:
    dataset = datasets.get(caller, dataset_id)
    name = query.get("study") or next(iter(dataset.suits), None)
    study = registry.find(name) if name else None
    files = study.inputs if study else ()
    expected = next((file for file in files if file.role == query.get("role")), next(iter(files), None))
    seen = datasets.inspect(caller, dataset, expected)
    table = seen.table
    shape = f"{wording.count(table.height, 'row')}, " if table else ""
    # Until it can be opened, nothing is known of what it suits.
    is_open = table is not None or not (seen.problem and seen.problem.questions)
    return Page(
        dataset.name,
        "Data",
        [
            parts.header(
                dataset.name,
                above=html.A("Data", href="/data"),
                lead=f"{shape}{size(dataset.size)}.",
                actions=[]
                if dataset.erased_at
                else [parts.link_button("Download", f"/api/datasets/{dataset.id}/file")],
            ),
            _problem(dataset, seen.problem) if seen.problem else None,
            _suited(dataset, study) if is_open and not dataset.erased_at else None,
            _preview(table) if table else None,
            _how_read(caller, dataset, table),
            _mapping(dataset, expected, table) if expected and isinstance(table, Table) else None,
        ],
    )


def _problem(dataset: Dataset, problem: InputError) -> Any:
    if not problem.questions:
        return parts.notice(problem.problem)
    form = Form(answer_about_file, dataset.id)
    questions = (param_fields.question(form, question) for question in problem.questions)
    title = "A question about this file" if len(problem.questions) == 1 else "Some questions about this file"
    return parts.card(title, parts.muted(problem.problem), form(*questions, submit="Answer"), className="questions")


def _suited(dataset: Dataset, chosen: AnyStudy | None) -> html.Section:
    studies = [study for study in registry.studies() if study.inputs]
    offered = [study for study in studies if study.name in dataset.suits or study is chosen]
    rows = [
        html.Div(
            [
                html.Div([html.Strong(study.title), parts.muted(study.question)]),
                parts.link_button(
                    "Use it in this study",
                    f"/studies/{study.name}?{study.inputs[0].role}={dataset.id}",
                    primary=study is chosen,
                ),
            ],
            className="offer",
        )
        for study in offered
    ]
    others = [
        html.A(study.title, href=f"/data/{dataset.id}?study={study.name}") for study in studies if study not in offered
    ]
    prompt = (
        "Or match its columns for: " if offered else "Its headings match no study. Choose one, and match the columns: "
    )
    return parts.card("Studies it suits", *rows, parts.muted(prompt, html.Span(others, className="links")))


def _preview(table: Opened) -> html.Section:
    cells = table.cells.head(PREVIEW_ROWS if isinstance(table, Table) else PREVIEW_COLUMNS)[:, :PREVIEW_COLUMNS]
    rows = [["" if cell is None else cell_text(cell)[:60] for cell in row] for row in cells.iter_rows()]
    return parts.card(
        "The first rows" if isinstance(table, Table) else "As it was read",
        parts.table("The first rows", cells.columns, rows, "preview"),
    )


def _how_read(caller: Caller, dataset: Dataset, table: Opened | None) -> html.Section:
    remembered = dataset.reading | dataset.answers
    answers = [
        html.H3("Answers kept for later runs"),
        parts.facts((name.replace("_", " "), cell_text(value)) for name, value in remembered.items()),
        Form(forget_answers, dataset.id)(submit="Forget these answers", primary=False),
    ]
    return parts.card(
        "How it was read",
        html.Ul([html.Li(note) for note in table.notes]) if table else None,
        parts.facts(
            [
                ("Uploaded", f"{parts.when(dataset.created_at)}, by {dataset.author.name}"),
                ("SHA-256", html.Code(dataset.sha256)),
            ]
        ),
        *(answers if remembered else ()),
        Form(delete_dataset, dataset.id).confirmed("Delete this file", "This cannot be undone."),
        Form(erase_dataset, dataset.id).confirmed("Erase it, for data protection", ERASING)
        if caller.is_at_least("admin") and not dataset.erased_at
        else None,
    )


def _mapping(dataset: Dataset, expected: Input, table: Table) -> html.Section:
    form = Form(correct_reading, dataset.id)
    headers = [(None, "Not in this file"), *((header, header) for header in table.headers)]
    found = {column.name: table.found.get(column.name) for column in expected.columns}
    meanings: dict[str, dict[str, str | None]] = {}
    codes = []
    for column in expected.columns:
        if column.codes and found[column.name]:
            counts = table.code_counts(column.name)
            meanings[column.name] = {written: meaning for written, meaning, _ in counts}
            options = [(meaning, meaning) for meaning in (*column.codes, "unknown")]
            selects = [
                form.select(
                    ("values", column.name, written), f"“{written}”, {wording.count(rows, 'row')}", options, meaning
                )
                for written, meaning, rows in counts
            ]
            codes += [html.H3(f"{column.title}: what each code means"), parts.grid(selects, "fields")]
    columns = [
        form.select(("columns", column.name), column.title, headers, found[column.name]) for column in expected.columns
    ]
    formats = [
        form.select("date_format", "Dates", DATE_FORMATS, dataset.reading.get("date_format")),
        form.select("decimal", "Decimal mark", DECIMALS, dataset.reading.get("decimal")),
    ]
    return parts.card(
        f"{expected.title}: which column is which",
        form(
            parts.grid(columns, "fields"),
            *codes,
            html.H3("Formats"),
            parts.grid(formats, "fields"),
            form.hidden("shown", {"columns": found, "values": meanings}),
            submit="Save corrections",
            primary=False,
        ),
    )


@action
def answer_about_file(caller: Caller, dataset_id: str, values: Values) -> None:
    if not (answers := param_fields.given(values.get("answers", {}))):
        raise InputError("Choose an answer first.")
    datasets.remember(caller, dataset_id, answers)
    refresh()


@action
def correct_reading(caller: Caller, dataset_id: str, values: Values) -> None:
    """Only what was changed is kept, so that the rest is still worked out from the file."""
    shown = values.pop("shown", {})
    datasets.remember(caller, dataset_id, _changed(values, shown))
    refresh()


def _changed(values: Values, shown: Values) -> Values:
    changes = {
        key: _changed(value, shown.get(key, {})) if isinstance(value, dict) else value for key, value in values.items()
    }
    return {key: value for key, value in changes.items() if value != shown.get(key, {}) and value != {}}


@action
def forget_answers(caller: Caller, dataset_id: str, _values: Values) -> None:
    datasets.remember(caller, dataset_id, {}, afresh=True)
    refresh()


@action
def delete_dataset(caller: Caller, dataset_id: str, _values: Values) -> None:
    datasets.delete(caller, dataset_id)
    go("/data")


@action
def erase_dataset(caller: Caller, dataset_id: str, _values: Values) -> None:
    datasets.erase(caller, dataset_id)
    refresh()
