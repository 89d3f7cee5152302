"""Computing a run or a replay in a child process, and saving it once, whatever fails meanwhile."""

import logging
import threading
import time
from contextlib import suppress
from functools import partial

from sqlalchemy.exc import OperationalError
from sqlalchemy.orm import Session

from app.packs.replay import replay
from app.queueing import Queue
from app.settings import Settings
from app.store import results
from app.store.database import Sessions, is_disk_full
from app.store.files import Files
from app.store.models import UNFINISHED, Pack, Replay, Run, now
from app.worker import Task, Worker, run_study
from engine import InputError, Result
from engine.errors import Value
from engine.simulation import Job

MOST_ATTEMPTS = 3
POLL_SECONDS = 0.2
RETRY_SECONDS = 1
# A longer job may leave much memory behind, and beside it a new process costs little.
LONGEST_REUSED_SECONDS = 2
KEPT_CRASHING = (
    f"The run was cut short {MOST_ATTEMPTS} times, most likely for lack of memory. Try a smaller file or fewer trials."
)
NO_ROOM = "The server's disk is full, so the result could not be saved. Run it again when there is room."

log = logging.getLogger(__name__)


class Jobs:
    def __init__(self, settings: Settings, sessions: Sessions, files: Files) -> None:
        self.settings, self.sessions, self.files = settings, sessions, files
        self._stopping = threading.Event()
        self._spares: list[Worker] = []

    def start(self) -> None:
        self._spares.append(Worker(self.settings))
        self._queue = Queue(self.settings, self.sessions, self.files, self._compute)

    def enqueue(self, job_id: str) -> None:
        """A job is queued by being stored. This only spares it the wait for the next patrol."""
        self._queue.wake()

    def stop(self) -> None:
        self._stopping.set()
        self._queue.close()
        while self._spares:
            self._spares.pop().end()

    def _compute(self, job_id: str) -> None:
        while not self._stopping.is_set():
            if not (claimed := self._claim(job_id)):
                return
            job, task = claimed
            worker, outcome, began = self._worker(), None, time.monotonic()
            try:
                worker.begin(task)
                outcome = self._watch(job, worker)
            except (EOFError, OSError):
                log.warning("The process computing %s died, on attempt %d", job.id, job.attempts)
                continue
            finally:
                self._release(worker, outcome, time.monotonic() - began)
            if outcome:
                self._save_when_possible(job, outcome)
            if not self._spares and not self._stopping.is_set():
                self._spares.append(Worker(self.settings))
            return

    def _worker(self) -> Worker:
        with suppress(IndexError):
            while not (spare := self._spares.pop()).process.is_alive():
                spare.end()
            return spare
        return Worker(self.settings)

    def _release(self, worker: Worker, outcome: Value | InputError | None, seconds: float) -> None:
        """Under a cap on memory, what one job left behind would count against the next."""
        is_sound = isinstance(outcome, Value) and seconds < LONGEST_REUSED_SECONDS
        if is_sound and not self.settings.max_run_memory_bytes and not self._stopping.is_set():
            self._spares.append(worker)
        else:
            worker.end()

    def _claim(self, job_id: str) -> tuple[Run | Replay, Task] | None:
        """Count an attempt before it begins, so that one which takes the server down with it counts too."""
        with self.sessions.begin() as db:
            job = db.get(Run, job_id) or db.get(Replay, job_id)
            if job is None or job.state not in UNFINISHED:
                return None
            try:
                if job.attempts >= MOST_ATTEMPTS:
                    raise InputError(KEPT_CRASHING)
                job.state, job.progress, job.attempts = "running", 0, job.attempts + 1
                return job, self._task(db, job)
            except InputError as error:
                job.state, job.error, job.finished_at = "failed", str(error), now()
                return None

    def _task(self, db: Session, job: Run | Replay) -> Task:
        if isinstance(job, Replay):
            archive = db.get_one(Pack, job.pack_id).archive
            return partial(replay, archive, self.files.kept, self.settings.limits)
        files = {used.role: self.files.of(used.dataset) for used in job.inputs}
        return partial(run_study, job.study, files, job.params, self.settings.limits)

    def _watch(self, job: Run | Replay, worker: Worker) -> Value | InputError | None:
        """Pass on progress until there is an outcome. None means that the job is no longer this process's to do."""
        while (outcome := worker.outcome(POLL_SECONDS)) is None:
            # The work goes on while the database is away.
            with suppress(OperationalError):
                if self._stopping.is_set():
                    self._update(job, state="queued", attempts=job.attempts - 1)
                elif not self._update(job, progress=worker.progress):
                    return None
            if self._stopping.is_set():
                return None
        return outcome

    def _save_when_possible(self, job: Run | Replay, outcome: Value | InputError) -> None:
        while True:
            try:
                return self._save(job, outcome)
            except OperationalError as error:
                with suppress(OperationalError):
                    if is_disk_full(error):
                        return self._save(job, InputError(NO_ROOM))
            if self._stopping.wait(RETRY_SECONDS):
                return None

    def _save(self, job: Run | Replay, outcome: Value | InputError) -> None:
        if isinstance(outcome, Result):
            results.save(self.sessions, job.id, outcome)
        elif isinstance(outcome, InputError):
            questions = [question.model_dump(mode="json") for question in outcome.questions]
            self._update(job, state="failed", error=str(outcome), questions=questions, finished_at=now())
        else:
            self._update(job, state="done", progress=1, report=outcome.model_dump(mode="json"), finished_at=now())

    def _update(self, job: Run | Replay, **values: object) -> bool:
        """False once the job has ended or been deleted, or another process has begun a later attempt."""
        kind = type(job)
        with self.sessions.begin() as db:
            return results.update_unfinished(db, kind, job.id, kind.attempts == job.attempts, **values)


class Inline(Jobs):
    """Computes each job as it is queued, in this process, where there is no server to do it."""

    def enqueue(self, job_id: str) -> None:
        if claimed := self._claim(job_id):
            job, task = claimed
            self._save(job, task(Job()))


class Deferred(Jobs):
    """Leaves each job queued, for the next server on this home to take up."""

    def enqueue(self, job_id: str) -> None:
        pass
