"""Uploading files, and the list of them."""

from dash import html

from app.dashboard import parts
from app.dashboard.routes import Page, Query, page
from app.services import datasets
from app.services.access import Caller
from engine import registry, wording
from engine.study import AnyStudy, Input


@page("/data")
def data_page(caller: Caller, _query: Query) -> Page:
    titles = {study.name: study.title for study in registry.studies()}
    rows = [
        (
            html.A(dataset.name, href=f"/data/{dataset.id}"),
            "Erased" if dataset.erased_at else ", ".join(titles[name] for name in dataset.suits) or "Not known yet",
            size(dataset.size),
            f"{parts.when(dataset.created_at)}, by {dataset.author.name}",
        )
        for dataset in datasets.listed(caller)
    ]
    # Each kind once, with the studies' main files first.
    kinds = {expected.title: (study, expected) for study in registry.studies() for expected in study.inputs[:1]}
    main = len(kinds)
    for study in registry.studies():
        kinds |= {expected.title: (study, expected) for expected in study.inputs if expected.title not in kinds}
    examples = [(html.Strong(title), file.help, example_link(study, file)) for title, (study, file) in kinds.items()]
    headings = ["Kind", "What it holds", "Try one"]
    return Page(
        "Data",
        "Data",
        [
            parts.header(
                "Data",
                lead="Upload a file as you keep it. Tailwise shows how it was read, and asks when it cannot be sure.",
            ),
            drop_zone("/data/"),
            parts.card("Your files", parts.table("Files", ["File", "Suits", "Size", "Uploaded"], rows))
            if rows
            else None,
            parts.card(
                "What you can upload",
                parts.table("Kinds of file", headings, examples[:main]),
                parts.fold(
                    "Further files that some studies take", parts.table("Further files", headings, examples[main:])
                ),
            ),
        ],
    )


def drop_zone(then: str) -> html.Div:
    """static/assets/upload.js sends the file, then goes to `then` followed by the new dataset's id."""
    return html.Div(
        [
            html.P([html.Strong("Drop a file here"), " or"]),
            html.Button("Choose a file", type="button", className="button primary"),
            parts.muted("CSV, TSV, Excel or Parquet; JSON for a capital model"),
            html.Progress(max=1, value="0", hidden=True, **parts.aria(label="Upload progress")),
            html.P(role="status"),
        ],
        className="drop-zone",
        **parts.data(then=then),
    )


def example_link(study: AnyStudy, expected: Input) -> html.A:
    return html.A("Example file", href=f"/api/studies/{study.name}/examples/{expected.role}", className="nowrap")


def size(size_bytes: int) -> str:
    unit, name = next((pair for pair in ((1e9, "GB"), (1e6, "MB"), (1e3, "kB")) if size_bytes >= pair[0]), (1, "bytes"))
    return f"{wording.figure(size_bytes / unit, 2)}\N{NO-BREAK SPACE}{name}"
