"""Terms in plain words."""

from dash import html

from app.dashboard import parts
from app.dashboard.routes import Page, Query, page
from app.review.glossary import STATUSES, TERMS, anchor
from app.services.access import Caller


@page("/glossary")
def glossary_page(_caller: Caller, _query: Query) -> Page:
    terms = [(html.Strong(term, id=anchor(term)), meaning) for term, (_, meaning) in TERMS.items()]
    statuses = [(parts.pill(word), meaning) for word, meaning in STATUSES.items()]
    cards = [
        parts.card("Statuses", parts.table("Statuses", ["Status", "Means"], statuses, "glossary")),
        parts.card("Terms", parts.table("Terms", ["Term", "Means"], terms, "glossary")),
    ]
    return Page("Glossary", "Glossary", [parts.header("Glossary"), *cards])
