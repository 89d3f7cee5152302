"""The list of reviews; starting one, changing one, sharing it and rolling it forward."""

import re
from datetime import date
from typing import Any

from dash import html

from app.dashboard import parts
from app.dashboard.forms import Form, Values, action
from app.dashboard.routes import Page, Query, page
from app.dashboard.visitor import go
from app.review import summary
from app.services import accounts, dossiers, reviews
from app.services.access import Caller
from app.store.models import Review
from engine import wording
from engine.params import UNITS, validated


@page("/reviews")
def reviews_page(caller: Caller, _query: Query) -> Page:
    rows = [
        (
            html.A(review.name, href=f"/reviews/{review.id}", className="strong"),
            wording.full_date(review.valuation_date),
        )
        for review in reviews.listed(caller)
    ]
    listed = parts.card(None, parts.table("Reviews", ["Review", "Valuation date"], rows)) if rows else None
    lead = "A review is one validation cycle: the models, their tests, and what was done about the findings."
    if not caller.is_analyst:
        return Page(
            "Reviews",
            "Reviews",
            [parts.header("Reviews", lead=lead), listed or parts.empty("None has been shared with you yet.")],
        )
    year = date.today().year - 1
    new = Review(name=f"Year-end {year}", valuation_date=date(year, 12, 31), currency="GBP", scale=1_000_000)
    form = Form(create_review)
    start = parts.card(
        "Start a review",
        parts.muted("To repeat last year's, open its plan and roll it forward.") if rows else None,
        form(_details(form, new), submit="Start the review"),
    )
    log = [parts.link_button("Activity log", "/activity")]
    return Page("Reviews", "Reviews", [parts.header("Reviews", lead=lead, actions=log), listed, start])


@page("/reviews/<review_id>/settings")
def settings_page(caller: Caller, _query: Query, review_id: str) -> Page:
    caller.require("analyst")
    review, change, share, roll = (
        reviews.get(caller, review_id),
        *(Form(act, review_id) for act in (change_review, share_review, roll_forward)),
    )
    drafted = summary.summarise(
        dossiers.gather(caller, review_id).model_copy(update={"edited_headline": None})
    ).headline
    viewers = {account.id: account.name for account in accounts.listed(caller) if account.role == "viewer"}
    shared = [viewer.id for viewer in review.viewers]
    following = review.valuation_date.replace(
        year=review.valuation_date.year + 1,
        day=min(review.valuation_date.day, 28 if review.valuation_date.month == 2 else 31),
    )
    next_name = re.sub(r"\b20\d\d\b", lambda year: str(int(year[0]) + 1), review.name)
    cards = [
        parts.card(
            "Details",
            change(
                _details(change, review),
                change.text(
                    "headline",
                    "Headline",
                    review.headline,
                    f"Leave it empty to use the one drafted from the findings: “{drafted}”.",
                ),
                submit="Save the details",
            ),
        ),
        parts.card(
            "Who can see it",
            share(
                share.ticks("viewers", "Every analyst, and these viewers", viewers, shared), submit="Save the viewers"
            )
            if viewers
            else parts.muted(
                "There are no viewers yet. An admin invites them under ", html.A("People", href="/people"), "."
            ),
        ),
        parts.card(
            "Roll it forward",
            parts.muted("The next review starts with these models, tests, pass marks, judgements and open actions."),
            roll(
                parts.grid(
                    [
                        roll.text("name", "Name of the next review", next_name),
                        roll.text("valuation_date", "Its valuation date", following, kind="date"),
                    ],
                    "fields",
                ),
                submit="Roll forward",
            ),
        ),
        Form(delete_review, review.id).confirmed("Delete this review", "Its plan and responses go; its runs stay."),
    ]
    header = parts.header(
        "Settings",
        above=[
            html.A(review.name, href=f"/reviews/{review.id}"),
            " · ",
            html.A("Plan", href=f"/reviews/{review.id}/plan"),
        ],
    )
    return Page(review.name, "Plan", [header, *cards], review.id)


def _details(form: Form, review: Review) -> Any:
    fields = [
        form.text("name", "Name", review.name),
        form.text("firm", "Firm", review.firm, "Optional. It heads the board pack."),
        form.text("valuation_date", "Valuation date", review.valuation_date, kind="date"),
        form.text("currency", "Currency", review.currency, "A three-letter code."),
        form.select("scale", "Unit of money", UNITS, review.scale),
        form.text(
            "materiality",
            "Materiality limit",
            review.materiality,
            "In that unit. The board hears first of weaknesses above it.",
            kind="number",
        ),
    ]
    return parts.grid(fields, "fields")


@action
def create_review(caller: Caller, _key: str, values: Values) -> None:
    go(f"/reviews/{reviews.create(caller, validated(reviews.ReviewDetails, values)).id}/plan")


@action
def change_review(caller: Caller, review_id: str, values: Values) -> None:
    go(f"/reviews/{reviews.change(caller, review_id, validated(reviews.ReviewDetails, values)).id}")


@action
def share_review(caller: Caller, review_id: str, values: Values) -> Any:
    reviews.share(caller, review_id, values.get("viewers", []))
    return parts.notice("Saved.", "done")


@action
def roll_forward(caller: Caller, review_id: str, values: Values) -> None:
    go(f"/reviews/{reviews.roll_forward(caller, review_id, validated(reviews.NextReview, values)).id}/plan")


@action
def delete_review(caller: Caller, review_id: str, _values: Values) -> None:
    reviews.delete(caller, review_id)
    go("/reviews")
