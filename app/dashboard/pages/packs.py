"""Sign-off, the signed packs, and replaying one."""

from typing import Any

from dash import html

from app.dashboard import parts, progress, review_parts
from app.dashboard.forms import Form, Values, action
from app.dashboard.routes import Page, Query, page
from app.dashboard.visitor import go, refresh
from app.packs.replay import Report
from app.review.dossier import Dossier
from app.services import accounts, dossiers, packs, reviews
from app.services.access import Caller
from app.store.models import UNFINISHED, Pack

FILES = {"pdf": "PDF", "xlsx": "Workbook", "zip": "Zip, for replay"}


@page("/reviews/<review_id>/packs")
def packs_page(caller: Caller, _query: Query, review_id: str) -> Page:
    review, signed = dossiers.gather(caller, review_id), packs.listed(caller, review_id)
    rows = [
        (
            html.A(f"Version {pack.number}", href=f"/packs/{pack.id}", className="nowrap"),
            [html.P(pack.headline, className="strong"), parts.muted(_signed(pack))],
            _links(f"/api/packs/{pack.id}"),
        )
        for pack in signed
    ]
    draft = parts.card(
        "Draft",
        html.P("The review as it stands now, marked as a draft on every page."),
        _links(f"/api/reviews/{review_id}/draft"),
    )
    return review_parts.review_page(
        review,
        "Board packs",
        "Board packs",
        parts.card(
            "Signed",
            parts.table("Signed packs", ["Pack", "Headline", "Download"], rows)
            if rows
            else html.P("None has been signed yet."),
        ),
        parts.grid([_sign_off(caller, review, signed[0] if signed else None), draft]),
        lead="A signed pack is never edited or deleted. A correction is a new version.",
    )


def _signed(pack: Pack) -> str:
    return f"Prepared by {pack.prepared_by}. Signed by {pack.signed_by}, {parts.when(pack.signed_at)}."


def _links(base: str) -> html.Span:
    return html.Span(
        [html.A(label, href=f"{base}/{kind}", className="nowrap") for kind, label in FILES.items()], className="links"
    )


def _sign_off(caller: Caller, review: Dossier, latest: Pack | None) -> Any:
    stored = reviews.get(caller, review.id)
    if latest and latest.revision == stored.revision:
        return parts.card("Sign-off", html.P(f"Version {latest.number} is the review as it stands."))
    if stored.is_submitted and stored.submitter:
        may_sign = caller.is_analyst and stored.submitter_id != caller.id
        number = latest.number + 1 if latest else 1
        return parts.card(
            "Sign-off",
            html.P(f"{stored.submitter.name} has submitted it for a second person to sign. Any change withdraws it."),
            None if may_sign or not caller.is_analyst else _other_signers(caller),
            _open_questions(review),
            Form(sign_review, f"{review.id}/{stored.revision}")(
                parts.muted("Read the draft first. Signing cannot be undone."), submit=f"Sign version {number}"
            )
            if may_sign
            else None,
        )
    if obstacles := packs.obstacles(review):
        findings = html.A("Go to the findings", href=f"/reviews/{review.id}/findings")
        return parts.card("Sign-off", html.P("It cannot be submitted yet."), parts.bullets(obstacles, ""), findings)
    submit = Form(submit_review, review.id)(submit="Submit for sign-off") if caller.is_analyst else None
    return parts.card(
        "Sign-off",
        html.P("One analyst submits the review, and another signs it."),
        _other_signers(caller) if submit else None,
        _open_questions(review),
        submit,
    )


def _other_signers(caller: Caller) -> Any:
    if any(a.id != caller.id and a.role != "viewer" and not a.disabled for a in accounts.listed(caller)):
        return None
    words: list[Any] = [
        "There is no second analyst yet. An admin invites one under ",
        html.A("People", href="/people"),
        ".",
    ]
    return parts.notice(html.P(words), "caution")


def _open_questions(review: Dossier) -> Any:
    links = [
        html.Li(html.A(asked.text, href=review_parts.address(review, asked.test_id, asked.finding_id)))
        for asked in review.challenges
        if asked.answer is None
    ]
    return (
        html.Div([html.P("The pack will show these questions as not yet answered:"), html.Ul(links)]) if links else None
    )


@page("/packs/<pack_id>")
def pack_page(caller: Caller, _query: Query, pack_id: str) -> Page:
    pack = packs.get(caller, pack_id)
    manifest = packs.manifest_of(caller, pack_id)
    rows = [
        (
            [html.A(manifest.review.place(test), href=f"/runs/{test.run.id}"), html.P(html.Code(test.run.id))],
            [html.P([source.name, html.Br(), html.Code(source.sha256)]) for source in test.run.sources.values()]
            or "Needs no data",
            f"Seed {test.run.params['seed']}, engine {test.run.versions['engine']}",
        )
        for test in manifest.review.tests
        if test.run
    ]
    above = [html.A(pack.name, href=f"/reviews/{pack.review_id}/packs"), f" · Version {pack.number}"]
    downloads = [
        parts.link_button(label, f"/api/packs/{pack.id}/{kind}", primary=kind == "pdf") for kind, label in FILES.items()
    ]
    content = [
        parts.header(pack.headline, above=above, lead=_signed(pack), actions=downloads),
        _replay(caller, pack),
        parts.card(
            "Its runs",
            parts.table("Runs", ["Run", "Data and fingerprint", "Software"], rows),
            parts.muted("The zip's SHA-256 is ", html.Code(pack.sha256)),
        ),
    ]
    return Page(f"{pack.name}, version {pack.number}", "Board packs", content, pack.review_id)


def _replay(caller: Caller, pack: Pack) -> Any:
    latest = packs.latest_replay(caller, pack.id)
    if latest and latest.state in UNFINISHED:
        return parts.card("Replay", *progress.bar(replay_of=pack.id))
    outcome: list[Any] = [parts.notice(latest.error)] if latest and latest.error else []
    if latest and latest.report:
        report = Report(**latest.report)
        rows = [
            (html.Strong(check.outcome.capitalize()), [check.subject, *map(parts.muted, check.notes)])
            for check in report.checks
        ]
        outcome = [
            parts.notice(
                f"{report.verdict} Started by {latest.asked_by}, {parts.when(latest.created_at)}.",
                "done" if report.agrees else "problem",
            ),
            parts.table("Replay", ["Outcome", "What was checked"], rows, "runs"),
        ]
    return parts.card(
        "Replay",
        html.P(
            "The server works out every figure again from the original files, and compares. You do not need the data."
        ),
        *outcome,
        Form(replay_pack, pack.id)(submit="Replay it on the server", primary=not latest),
        parts.muted(
            f"To replay it on your own machine, ask {pack.prepared_by} for the files listed below, which the zip does "
            "not hold. Put them in a folder with the zip, and run ",
            html.Code("tailwise replay PACK.zip"),
            " there.",
        ),
    )


@action
def submit_review(caller: Caller, review_id: str, _values: Values) -> None:
    packs.submit(caller, review_id)
    refresh()


@action
def sign_review(caller: Caller, key: str, _values: Values) -> None:
    review_id, _, revision = key.partition("/")
    go(f"/packs/{packs.sign(caller, review_id, int(revision)).id}")


@action
def replay_pack(caller: Caller, pack_id: str, _values: Values) -> None:
    packs.start_replay(caller, pack_id)
    refresh()
