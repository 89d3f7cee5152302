"""The list of reviews, and what each holds."""

from typing import Any

from dash import html

from app.dashboard import parts
from app.dashboard.forms import Form, Values, action
from app.dashboard.routes import Page, Query, page
from app.dashboard.visitor import go
from app.services import accounts, reviews, runs
from app.services.access import Caller
from app.store.models import Review
from engine.params import validated


@page("/reviews")
def reviews_page(caller: Caller, _query: Query) -> Page:
    rows = [
        (html.A(review.name, href=f"/reviews/{review.id}"), parts.when(review.created_at))
        for review in reviews.listed(caller)
    ]
    listed = (
        parts.card(None, parts.table("Reviews", ["Review", "Started"], rows))
        if rows
        else parts.empty("There are no reviews yet.")
    )
    new = parts.card("Start a review", _form(caller, None)) if caller.is_analyst else None
    return Page("Reviews", "Reviews", [parts.header("Reviews"), listed, new])


@page("/reviews/<review_id>/plan")
def plan_page(caller: Caller, _query: Query, review_id: str) -> Page:
    review = reviews.get(caller, review_id)
    return Page(review.name, "Reviews", [parts.header(review.name), parts.card(None, _form(caller, review))], review.id)


def _form(caller: Caller, review: Review | None) -> Any:
    form = Form(save_review, review.id if review else "")
    viewers = {account.id: account.name for account in accounts.listed(caller) if account.role == "viewer"}
    return form(
        form.text("name", "Name", review and review.name),
        form.several(
            "runs",
            "Runs",
            {run.id: run.name for run in runs.listed(caller)},
            review and [run.id for run in reviews.runs_of(caller, review.id)],
        ),
        form.several("viewers", "Shared with", viewers, review and [viewer.id for viewer in review.viewers]),
        submit="Save",
    )


@action
def save_review(caller: Caller, review_id: str, values: Values) -> None:
    go(f"/reviews/{reviews.save(caller, validated(reviews.ReviewDetails, values), review_id).id}")
