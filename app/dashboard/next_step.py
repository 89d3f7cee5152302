"""What an analyst should do next to take a review to a signed pack."""

from dash import html

from app.dashboard import parts, review_parts
from app.review.dossier import Dossier
from app.services import accounts, packs, reviews
from app.services.access import Caller
from app.store.models import UNFINISHED
from engine.wording import count


def notice(caller: Caller, review: Dossier, *, here: str = "") -> html.Div | None:
    """Nothing is shown to viewers, or on the page `here` when the step is to be taken there."""
    step = _step(caller, review) if caller.is_analyst else None
    if step is None or step[2] == here:
        return None
    words, label, address = step
    return parts.notice([html.P([html.Strong("Next: "), words]), parts.link_button(label, address)], "aside")


def _step(caller: Caller, review: Dossier) -> tuple[str, str, str] | None:
    base, stored = f"/reviews/{review.id}", reviews.get(caller, review.id)
    if caller.name == accounts.FIRST_ADMIN and not stored.is_submitted and not review.models:
        return "give your own name, which packs will show.", "Choose a name and password", "/password"
    if any(pack.revision == stored.revision for pack in packs.listed(caller, review.id)):
        return None if stored.viewers else ("no director can see it yet.", "Share it", f"{base}/settings")
    if stored.is_submitted:
        return "it is waiting for a second analyst to sign.", "Go to sign-off", f"{base}/packs"
    if any(test.state in UNFINISHED for test in review.tests):
        return "wait for the tests that are running.", "See their progress", f"{base}/plan"
    if not review.leads:
        return "plan the tests, and run them.", "Go to the plan", f"{base}/plan"
    if unanswered := [(test, item) for test, item in review.weaknesses if item.response is None or item.outgrown]:
        (test, item), tests = unanswered[0], count(len({test.id for test, _ in unanswered}), "test", words=True)
        address = review_parts.address(review, test.id, item.finding.id)
        return f"respond to the amber and red findings of {tests}.", "Respond to the largest", address
    idle = sum(test.run is None for test in review.tests)
    if idle:
        words = (
            f"{count(idle, 'planned test has', 'planned tests have', words=True)} no result. Run, or submit as it is."
        )
        return words, "Go to the plan", f"{base}/plan"
    return "every amber and red has a response, so it can be submitted.", "Go to sign-off", f"{base}/packs"
