"""What is stored. A change here needs a migration in alembic/versions."""

from app.store.models.accounts import Account, Credential, CredentialKind, Guess, Role
from app.store.models.base import UNFINISHED, Base, Queued, State, new_id, now
from app.store.models.packs import Activity, Pack, Replay
from app.store.models.reviews import Challenge, Judgement, Model, Remark, Review, Test, review_runs, review_viewers
from app.store.models.runs import Dataset, DeletedRun, Run, RunInput, RunTable

__all__ = [
    "UNFINISHED", "Account", "Activity", "Base", "Challenge", "Credential", "CredentialKind", "Dataset", "DeletedRun",
    "Guess", "Judgement", "Model", "Pack", "Queued", "Remark", "Replay", "Review", "Role", "Run", "RunInput",
    "RunTable", "State", "Test", "new_id", "now", "review_runs", "review_viewers",
]  # fmt: skip
