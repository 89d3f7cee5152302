"""One finding: a sentence, a picture, its size, the response, and questions on the record."""

from datetime import date
from typing import Any

from dash import html

from app.dashboard import evidence, fitted_worlds, next_step, parts, review_parts
from app.dashboard.forms import Form, Values, action
from app.dashboard.routes import Page, Query, page
from app.dashboard.visitor import refresh
from app.review import summary
from app.review.dossier import Dossier, Item, Test
from app.review.remarks import RESPONSES, Challenge, NewEstimate, NewOverride, NewResponse, Response
from app.services import dossiers, remarks, runs
from app.services.access import Caller, NotFound
from engine import wording
from engine.params import UNITS, validated


@page("/reviews/<review_id>/findings/<test_id>/<finding_id>")
def finding_page(caller: Caller, _query: Query, review_id: str, test_id: str, finding_id: str) -> Page:
    review, key = dossiers.gather(caller, review_id), f"{test_id}/{finding_id}"
    test = next((test for test in review.tests if test.id == test_id), None)
    item = next((item for item in test.items if item.finding.id == finding_id), None) if test else None
    asked = [asked for asked in review.challenges if (asked.test_id, asked.finding_id) == (test_id, finding_id)]
    # An action or a question can outlive its finding.
    left = [
        action.response for action in review.actions if (action.test_id, action.finding_id) == (test_id, finding_id)
    ]
    if test is None or not (item or asked or left):
        raise NotFound("This review has no such finding.")
    response = item.response if item else next(iter(left), None)
    cards = [
        _response(caller, key, test, review.model_of(test).owner, response)
        if response or (item and item.finding.is_weakness)
        else None,
        _questions(caller, key, asked, may_ask=item is not None),
    ]
    if item is None:
        title = response.about if response else asked[0].about
        return review_parts.review_page(
            review,
            "Findings",
            title,
            parts.grid(cards),
            lead=f"{review.place(test)}. The test's present result does not have this finding.",
        )
    what_if = fitted_worlds.buttons(runs.get(caller, test.result_id))
    return review_parts.review_page(
        review,
        "Findings",
        parts.glossed(item.finding.headline),
        next_step.notice(caller, review) if response and not item.outgrown else None,
        *review_parts.loosened(test.loosened),
        parts.notice("The response was given for a milder result. It needs to be confirmed or changed.", "caution")
        if item.outgrown
        else None,
        parts.grid([_meaning(caller, review, key, item), _picture(caller, review, test, item), *cards]),
        lead=review.place(test),
        actions=[parts.link_button("All the evidence, and what-ifs", f"/runs/{test.result_id}"), *what_if],
    )


def _meaning(caller: Caller, review: Dossier, key: str, item: Item) -> Any:
    finding, override = item.finding, item.override
    priced, overridden = Form(price_finding, key), Form(override_finding, key)
    folds = []
    if finding.is_weakness and (item.amount is None or item.estimate):
        unit = f"{review.currency}, in {UNITS[review.scale].lower()}. Leave it empty to remove the amount."
        amount = priced.text("amount", "Amount", item.estimate and item.estimate.amount, unit, kind="number")
        basis = priced.text("basis", "Its basis", item.estimate and item.estimate.basis, kind="lines")
        folds.append(parts.fold("Enter an amount", priced(amount, basis, submit="Save the amount", primary=False)))
    if finding.tested and finding.status != "info":
        statuses = {None: "No override", "green": "Green", "amber": "Amber", "red": "Red"}
        status = overridden.radios(
            "status",
            "The status in your judgement",
            statuses,
            override and override.status,
            "It is shown beside the computed status, and never replaces it.",
        )
        reason = overridden.text("reason", "Why", override and override.reason, kind="lines")
        folds.append(
            parts.fold("Override the status", overridden(status, reason, submit="Save the override", primary=False))
        )
    return parts.card(
        "What it means",
        html.Div([*review_parts.item_status(item), parts.muted(item.since)], className="actions"),
        html.P(parts.glossed(summary.effect(review, item)), className="strong") if finding.is_weakness else None,
        html.P(parts.glossed(finding.detail)),
        parts.muted(finding.noise_warning) if finding.noise_warning else None,
        parts.notice(f"Judged {override.status} by {override.by}: {override.reason}", "aside") if override else None,
        parts.fold("How this is judged", *evidence.judged(finding)) if finding.rule else None,
        *(folds if caller.is_analyst else ()),
    )


def _picture(caller: Caller, review: Dossier, test: Test, item: Item) -> Any:
    result = runs.result(caller, test.result_id)
    for chart in summary.evidence(item.finding, result.charts)[:1]:
        return evidence.chart_card(chart, result.findings, evidence.Origin(review.place(test), test.result_id))
    return None


def _response(caller: Caller, key: str, test: Test, owner: str, response: Response | None) -> Any:
    shown: list[Any] = [parts.muted("None yet.")]
    if response:
        decision = (
            html.P([html.Strong("The board is asked to decide: "), response.decision]) if response.decision else None
        )
        shown = [
            html.P(response.words),
            parts.muted(f"{response.standing(date.today())}. Recorded by {response.by}."),
            decision,
        ]
    if not caller.is_analyst:
        return parts.card("Response", *shown)
    form, others = Form(respond_to_finding, key), len(test.weaknesses) - 1
    related = {
        "related": (
            f"It also answers this test's other {wording.count(others, 'amber or red finding')}, "
            "unless they have their own"
        )
    }
    ticked = ["related", *["done"] * bool(response and response.done)]
    fields = form(
        form.radios("kind", "What will we do?", RESPONSES, response and response.kind),
        form.text("reason", "The action, or the reason for accepting", response and response.reason, kind="lines"),
        parts.grid(
            [
                form.text("owner", "Owner", response.owner if response else owner),
                form.text("due", "Due", response and response.due, "Or, to accept, when to look again.", kind="date"),
            ],
            "small",
        ),
        form.text(
            "decision", "What the board is asked to decide", response and response.decision, "Optional.", kind="lines"
        ),
        form.ticks("ticked", "Also", (related if others > 0 else {}) | {"done": "It has been done"}, ticked),
        submit="Save the response",
    )
    return (
        parts.card("Response", *shown, parts.fold("Change the response", fields))
        if response
        else parts.card("Response", fields)
    )


def _questions(caller: Caller, key: str, asked: list[Challenge], *, may_ask: bool) -> Any:
    thread: list[Any] = []
    for question in asked:
        form = Form(answer_question, question.id)
        reply: Any = parts.muted("Not yet answered.")
        if question.answered_at:
            reply = [
                html.P(question.answer),
                parts.muted(f"{question.answered_by}, {parts.when(question.answered_at)}"),
            ]
        elif caller.is_analyst:
            reply = form(
                form.text("text", "Your answer", help="It cannot be changed afterwards.", kind="lines"),
                submit="Answer",
                primary=False,
            )
        said = [
            html.P(question.text, className="strong"),
            parts.muted(f"{question.asked_by}, {parts.when(question.created_at)}"),
        ]
        thread.append(html.Div([*said, html.Div(reply, className="answer")]))
    form = Form(ask_question, key)
    asking = form(
        form.text("text", "Put a question", help="It goes on the record, with its answer.", kind="lines"),
        submit="Ask",
        primary=not caller.is_analyst,
    )
    return parts.card("Questions", *thread, asking if may_ask else None)


def _place(key: str) -> tuple[str, str]:
    test_id, _, finding_id = key.partition("/")
    return test_id, finding_id


@action
def respond_to_finding(caller: Caller, key: str, values: Values) -> None:
    ticked = values.pop("ticked", [])
    response = validated(NewResponse, values | {"done": "done" in ticked})
    remarks.respond(caller, *_place(key), response, to_related="related" in ticked)
    refresh()


@action
def price_finding(caller: Caller, key: str, values: Values) -> None:
    remarks.price(caller, *_place(key), validated(NewEstimate, values) if values.get("amount") else None)
    refresh()


@action
def override_finding(caller: Caller, key: str, values: Values) -> None:
    remarks.override(caller, *_place(key), validated(NewOverride, values) if values.get("status") else None)
    refresh()


@action
def ask_question(caller: Caller, key: str, values: Values) -> None:
    remarks.ask(caller, *_place(key), validated(remarks.Words, values))
    refresh()


@action
def answer_question(caller: Caller, question_id: str, values: Values) -> None:
    remarks.answer(caller, question_id, validated(remarks.Words, values))
    refresh()
