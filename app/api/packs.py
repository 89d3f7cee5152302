"""Routes for sign-off, packs and replays."""

from typing import Literal

from fastapi import APIRouter, Response

from app.api.common import Calling, Reply, Time, download
from app.packs import archive
from app.packs.replay import Report
from app.services import packs, reviews
from app.services.access import NotFound
from app.store.models import State

router = APIRouter(tags=["packs"])
Kind = Literal["pdf", "xlsx", "zip"]


class PackReply(Reply):
    id: str
    review_id: str
    name: str
    number: int
    headline: str
    prepared_by: str
    signed_by: str
    signed_at: Time
    sha256: str


class ReplayReply(Reply):
    id: str
    state: State
    progress: float
    error: str | None
    asked_by: str
    created_at: Time
    report: Report | None


def _file(zipped: bytes, kind: Kind, name: str) -> Response:
    member = {"pdf": archive.PDF, "xlsx": archive.WORKBOOK}.get(kind)
    return download(archive.member(zipped, member) if member else zipped, f"{name}.{kind}")


@router.post("/reviews/{review_id}/submit", status_code=204)
def submit_review(caller: Calling, review_id: str) -> None:
    """Offer the review for a second person to sign. Any later change withdraws the offer."""
    packs.submit(caller, review_id)


@router.post("/reviews/{review_id}/sign")
def sign_review(caller: Calling, review_id: str, revision: int | None = None) -> PackReply:
    """Give the `revision` that you read, to be sure of signing that one."""
    return PackReply.model_validate(packs.sign(caller, review_id, revision))


@router.get("/reviews/{review_id}/draft/{kind}", response_class=Response)
def download_draft(caller: Calling, review_id: str, kind: Kind) -> Response:
    return _file(packs.draft(caller, review_id), kind, f"{reviews.get(caller, review_id).name} draft")


@router.get("/packs")
def list_packs(caller: Calling) -> list[PackReply]:
    return [PackReply.model_validate(pack) for pack in packs.listed(caller)]


@router.get("/packs/{pack_id}")
def get_pack(caller: Calling, pack_id: str) -> PackReply:
    return PackReply.model_validate(packs.get(caller, pack_id))


@router.post("/packs/{pack_id}/replay")
def start_replay(caller: Calling, pack_id: str) -> ReplayReply:
    return ReplayReply.model_validate(packs.start_replay(caller, pack_id))


@router.get("/packs/{pack_id}/replay")
def get_latest_replay(caller: Calling, pack_id: str) -> ReplayReply:
    if replay := packs.latest_replay(caller, pack_id):
        return ReplayReply.model_validate(replay)
    raise NotFound("This pack has not been replayed here.")


@router.get("/packs/{pack_id}/{kind}", response_class=Response)
def download_pack(caller: Calling, pack_id: str, kind: Kind) -> Response:
    pack = packs.get(caller, pack_id)
    return _file(packs.zipped(caller, pack_id), kind, f"{pack.name} v{pack.number}")
