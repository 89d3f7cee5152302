"""What people add to a review. Signed packs hold these values, so only ever add fields with defaults."""

from datetime import date, datetime
from typing import Literal

from pydantic import Field

from app.shapes import Day, Money, Name, Shape, Text
from engine import Finding, wording
from engine.findings import SEVERITY, Status

ResponseKind = Literal["fix", "capital", "restrict", "accept"]
RESPONSES: dict[ResponseKind, str] = {
    "fix": "Fix",
    "capital": "Hold extra capital",
    "restrict": "Restrict the use",
    "accept": "Accept",
}
GROWTH = 1.25
REGISTER = {"judgement": "Expert judgement", "limitation": "Limitation"}


class NewResponse(Shape):
    kind: ResponseKind
    reason: Text = Field(description="What will be done or, to accept, why.")
    owner: Name
    due: Day
    decision: Text | None = Field(None, description="What the board is asked to decide.")
    done: bool = False


class Response(NewResponse):
    by: str
    # The finding's words at the time, since an action may outlive it.
    about: str
    # And its status and size, to tell when a later result has outgrown this response.
    status: Status = "red"
    amount: float | None = None
    carried_from: str | None = None

    def is_outgrown_by(self, finding: Finding, amount: float | None) -> bool:
        larger = amount is not None and self.amount is not None and amount > GROWTH * self.amount
        return finding.is_weakness and (larger or SEVERITY[finding.status] > SEVERITY[self.status])

    @property
    def is_open_action(self) -> bool:
        return self.kind != "accept" and not self.done

    @property
    def words(self) -> str:
        return f"{RESPONSES[self.kind]}: {self.reason}"

    def standing(self, today: date) -> str:
        when = (
            "done" if self.done else f"{'review by' if self.kind == 'accept' else 'by'} {wording.full_date(self.due)}"
        )
        overdue = " (overdue)" * (self.is_open_action and self.due < today)
        return f"{self.owner}, {when}{overdue}" + f"; carried over from {self.carried_from}" * bool(self.carried_from)


class NewEstimate(Shape):
    amount: Money = Field(description="In the review's unit.")
    basis: Text


class Estimate(NewEstimate):
    by: str
    # The finding's words. An estimate or an override lapses when a new result changes them.
    about: str


class NewOverride(Shape):
    status: Literal["green", "amber", "red"]
    reason: Text


class Override(NewOverride):
    by: str
    about: str


class Challenge(Shape):
    id: str
    test_id: str
    finding_id: str
    about: str
    text: str
    asked_by: str
    created_at: datetime
    answer: str | None
    answered_by: str | None
    answered_at: datetime | None


class NewJudgement(Shape):
    kind: Literal["judgement", "limitation"] = "judgement"
    what: Text
    by: Name
    why: Text
    beyond_tests: Text | None = Field(None, description="What no statistical test can reach.")


class Judgement(NewJudgement):
    id: str
