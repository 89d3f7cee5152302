"""Sign-off, drafts and replays."""

import hashlib
from collections.abc import Sequence

import polars as pl
from sqlalchemy import select, update
from sqlalchemy.exc import IntegrityError

from app.packs import archive
from app.review.dossier import Dossier
from app.review.manifest import Manifest, PackedRun, PackedTable, Signature
from app.review.summary import summarise
from app.services import activity, dossiers, reviews, turns
from app.services.access import Caller, Conflict, Forbidden, find, needs, visible
from app.store import results
from app.store.models import UNFINISHED, Pack, Replay, Review, Run, new_id, now
from engine import wording

CHANGED = "The review has changed since it was submitted, or has just been signed. It must be submitted again."


def obstacles(review: Dossier) -> list[str]:
    """What must be put right before a review can be submitted for sign-off."""
    unanswered = sum(item.response is None for _, item in review.weaknesses)
    outgrown = sum(item.outgrown for _, item in review.weaknesses)
    conditions = {
        (
            f"{wording.count(outgrown, 'response was', 'responses were')} given "
            "for a milder result. Confirm or change each."
        ): outgrown,
        "No test has a result yet.": not review.leads,
        "A test is still running.": any(test.state in UNFINISHED for test in review.tests),
        (
            f"{wording.count(unanswered, 'amber or red finding has', 'amber or red findings have')} no response."
        ): unanswered,
    }
    return [obstacle for obstacle, holds in conditions.items() if holds]


@needs("analyst")
def submit(caller: Caller, review_id: str) -> None:
    """Offer the review, as it now stands, for a second person to sign."""
    review = reviews.get(caller, review_id)
    if found := obstacles(dossiers.gather(caller, review_id)):
        raise Conflict(" ".join(found))
    if any(pack.revision == review.revision for pack in listed(caller, review_id)):
        raise Conflict("Nothing has changed since the last version was signed.")
    if review.is_submitted:
        raise Conflict("This review is already waiting for a signature.")
    with caller.site.sessions.begin() as db:
        db.execute(
            update(Review).filter_by(id=review_id).values(submitted_revision=review.revision, submitter_id=caller.id)
        )
        activity.record(db, caller, "Submitted the review for sign-off", review_id)


@needs("analyst")
def sign(caller: Caller, review_id: str, revision: int | None = None) -> Pack:
    """`revision` is the one that the signer read, in case it has since been changed and submitted again."""
    review = reviews.get(caller, review_id)
    if revision not in (None, review.revision):
        raise Conflict("The review has changed since you opened it. Read it again before you sign.")
    if not (review.is_submitted and review.submitter):
        raise Conflict("This review has not been submitted for sign-off as it now stands.")
    if review.submitter_id == caller.id:
        raise Forbidden("A second person must sign. Meanwhile you can export a draft.")
    number = len(listed(caller, review_id)) + 1
    signature = Signature(number=number, prepared_by=review.submitter.name, signed_by=caller.name)
    manifest, zipped = _build(caller, review_id, signature)
    pack = Pack(
        id=new_id(),
        review_id=review_id,
        revision=review.revision,
        name=review.name,
        headline=summarise(manifest.review).headline,
        signed_at=manifest.made_at,
        sha256=hashlib.sha256(zipped).hexdigest(),
        manifest=manifest.model_dump_json(),
        archive=zipped,
        **signature.model_dump(),
    )
    try:
        with caller.site.sessions.begin() as db:
            unchanged = update(Review).filter_by(
                id=review_id, revision=review.revision, submitted_revision=review.revision
            )
            if not db.scalar(unchanged.values(submitted_revision=None).returning(Review.id)):
                raise Conflict(CHANGED)
            pack.runs = [db.get_one(Run, run_id) for run_id in manifest.runs]
            db.add(pack)
            activity.record(db, caller, f"Signed version {number}, SHA-256 {pack.sha256}", review_id)
    except IntegrityError:
        raise Conflict(CHANGED) from None
    return pack


@needs("viewer")
def draft(caller: Caller, review_id: str) -> bytes:
    """The zip of the review as it stands, marked as a draft. Nothing is stored."""
    reviews.get(caller, review_id)
    turns.take("document")
    return _build(caller, review_id, None)[1]


@needs("viewer")
def listed(caller: Caller, review_id: str | None = None) -> Sequence[Pack]:
    """Newest first."""
    wanted = select(Pack).where(visible(caller, Pack)).order_by(Pack.signed_at.desc())
    with caller.site.sessions() as db:
        return db.scalars(wanted.filter_by(review_id=review_id) if review_id else wanted).all()


@needs("viewer")
def get(caller: Caller, pack_id: str) -> Pack:
    with caller.site.sessions() as db:
        return find(db, caller, Pack, pack_id)


@needs("viewer")
def manifest_of(caller: Caller, pack_id: str) -> Manifest:
    with caller.site.sessions() as db:
        return Manifest.model_validate_json(find(db, caller, Pack, pack_id).manifest)


@needs("viewer")
def zipped(caller: Caller, pack_id: str) -> bytes:
    with caller.site.sessions() as db:
        return find(db, caller, Pack, pack_id).archive


@needs("viewer")
def start_replay(caller: Caller, pack_id: str) -> Replay:
    """Recompute the pack on the server's copies of its data. Asking again while one runs joins that one."""
    if (latest := latest_replay(caller, pack_id)) and latest.state in UNFINISHED:
        return latest
    with caller.site.sessions.begin() as db:
        pack = find(db, caller, Pack, pack_id)
        db.add(replay := Replay(pack_id=pack.id, asked_by=caller.name))
        activity.record(db, caller, f"Started a replay of version {pack.number}", pack.review_id)
    caller.site.jobs.enqueue(replay.id)
    return replay


@needs("viewer")
def latest_replay(caller: Caller, pack_id: str) -> Replay | None:
    with caller.site.sessions() as db:
        of_pack = select(Replay).filter_by(pack_id=find(db, caller, Pack, pack_id).id)
        return db.scalar(of_pack.order_by(Replay.created_at.desc()).limit(1))


def _build(caller: Caller, review_id: str, signature: Signature | None) -> tuple[Manifest, bytes]:
    """Whoever asks, a pack holds only what viewers may have."""
    review, packed, shared = dossiers.gather(caller, review_id), {}, {}
    with caller.site.sessions() as db:
        for test in review.tests:
            if test.run:
                run = find(db, caller, Run, test.run.id)
                tables = results.tables_of(db, run, shared=True)
                shared[run.id] = results.load(run, tables)
                packed[run.id] = PackedRun(
                    name=review.place(test),
                    tables={table.name: _packed(table.title, shared[run.id].tables[table.name]) for table in tables},
                    sizes={used.role: used.dataset.size for used in run.inputs},
                )
    tried = tuple(dossiers.everything_tried(caller, review_id))
    manifest = Manifest(
        made_at=now(), signature=signature, review=review, tried=tried, runs=packed, made_with=archive.made_with()
    )
    return manifest, archive.build(manifest, shared)


def _packed(title: str, table: pl.DataFrame) -> PackedTable:
    dates = tuple(name for name, kind in table.schema.items() if kind == pl.Date)
    return PackedTable(title=title, columns=tuple(table.columns), dates=dates)
