"""Runs and replays as durable DBOS workflows: one that a crash interrupts starts again with the server."""

import threading
from concurrent.futures import ThreadPoolExecutor
from functools import partial

from sqlalchemy import column, select
from sqlalchemy.orm import Session, sessionmaker

from app.packs.replay import replay
from app.settings import Settings
from app.store import results
from app.store.database import database_url
from app.store.files import Files
from app.store.models import UNFINISHED, Pack, Replay, Run, now
from app.worker import Task, Worker, run_study
from engine import InputError, Result
from engine.errors import Value
from engine.simulation import Job

QUEUE = "runs"
KINDS = (Run, Replay)
RUNS_AT_ONCE = 2
MOST_ATTEMPTS = 3
POLL_SECONDS = 0.2
KEPT_CRASHING = (
    f"The run was cut short {MOST_ATTEMPTS} times, most likely for lack of memory. Try a smaller file or fewer trials."
)


class Jobs:
    """DBOS is one to a process, so only one of these may be started at a time."""

    def __init__(self, settings: Settings, sessions: sessionmaker[Session], files: Files) -> None:
        self.settings, self.sessions, self.files = settings, sessions, files
        self._stopping = threading.Event()
        self._spares: list[Worker] = []

    def start(self) -> None:
        """Launch in the background, since no page needs it."""
        launcher = ThreadPoolExecutor(1)
        self._launched = launcher.submit(self._launch)
        launcher.shutdown(wait=False)

    def enqueue(self, job_id: str) -> None:
        self._launched.result()
        self._enqueue(job_id)

    def stop(self) -> None:
        from dbos import DBOS

        self._launched.result()
        self._stopping.set()
        DBOS.destroy(destroy_registry=True, workflow_completion_timeout_sec=2)
        while self._spares:
            self._spares.pop().end()

    def _launch(self) -> None:
        from dbos import DBOS

        DBOS(
            config={
                "name": "tailwise",
                "system_database_url": database_url(self.settings, "jobs.db").render_as_string(hide_password=False),
                # Pinned, or jobs queued before an upgrade would never be taken up after it.
                "application_version": "1",
                "log_level": "ERROR",
            }
        )

        @DBOS.step(name="compute")
        def compute(job_id: str) -> None:
            self._compute(job_id)

        @DBOS.workflow(name="run_study")
        def workflow(job_id: str) -> None:
            compute(job_id)

        self._workflow = workflow
        DBOS.launch()
        DBOS.register_queue(QUEUE, worker_concurrency=RUNS_AT_ONCE)
        # A crash can fall between storing a run and queueing it.
        with self.sessions() as db:
            for kind in KINDS:
                for job_id in db.scalars(
                    select(kind.id).where(kind.state.in_(UNFINISHED)).order_by(kind.created_at)
                ).all():
                    self._enqueue(job_id)

    def _enqueue(self, job_id: str) -> None:
        from dbos import DBOS, SetWorkflowID

        with SetWorkflowID(job_id):
            DBOS.enqueue_workflow(QUEUE, self._workflow, job_id)
        DBOS.wake_queue(QUEUE)

    def _compute(self, job_id: str) -> None:
        while task := self._claim(job_id):
            worker = self._worker()
            try:
                worker.begin(task)
                outcome = self._watch(job_id, worker)
            except (EOFError, OSError):
                continue
            finally:
                worker.end()
            if outcome:
                self._finish(job_id, outcome)
            if not self._spares and not self._stopping.is_set():
                self._spares.append(Worker(self.settings))

    def _worker(self) -> Worker:
        try:
            return self._spares.pop()
        except IndexError:
            return Worker(self.settings)

    def _claim(self, job_id: str) -> Task | None:
        """Count an attempt before it begins, so that one which takes the server down with it counts too."""
        try:
            with self.sessions.begin() as db:
                job = db.get(Run, job_id) or db.get(Replay, job_id)
                if job is None or job.state not in UNFINISHED:
                    return None
                if job.attempts >= MOST_ATTEMPTS:
                    raise InputError(KEPT_CRASHING)
                claimed = results.update_unfinished(db, type(job), job_id, state="running", attempts=job.attempts + 1)
                return self._task(db, job) if claimed else None
        except InputError as error:
            self._finish(job_id, error)
            return None

    def _task(self, db: Session, job: Run | Replay) -> Task:
        if isinstance(job, Replay):
            archive = db.get_one(Pack, job.pack_id).archive
            return partial(replay, archive, self.files.kept, self.settings.limits)
        files = {used.role: self.files.of(used.dataset) for used in job.inputs}
        return partial(run_study, job.study, files, job.params, self.settings.limits)

    def _watch(self, job_id: str, worker: Worker) -> Value | InputError | None:
        """Pass on progress until there is an outcome. None means that the run was cancelled or deleted."""
        while (outcome := worker.outcome(POLL_SECONDS)) is None:
            if self._stopping.is_set():
                self._update(job_id, state="queued", attempts=column("attempts") - 1)
                # Not an Exception, which DBOS would record: the workflow stays pending for the next start.
                raise SystemExit
            if not self._update(job_id, progress=worker.progress):
                return None
        return outcome

    def _finish(self, job_id: str, outcome: Value | InputError) -> None:
        if isinstance(outcome, InputError):
            questions = [question.model_dump(mode="json") for question in outcome.questions]
            self._update(job_id, state="failed", error=str(outcome), questions=questions, finished_at=now())
            return
        with self.sessions.begin() as db:
            if isinstance(outcome, Result):
                results.save(db, job_id, outcome)
            else:
                report = outcome.model_dump(mode="json")
                results.update_unfinished(
                    db, Replay, job_id, state="done", progress=1, report=report, finished_at=now()
                )

    def _update(self, job_id: str, **values: object) -> bool:
        with self.sessions.begin() as db:
            return any(results.update_unfinished(db, kind, job_id, **values) for kind in KINDS)


class Inline(Jobs):
    """Computes each job as it is queued, in this process, where there is no server to do it."""

    def enqueue(self, job_id: str) -> None:
        if task := self._claim(job_id):
            self._finish(job_id, task(Job()))


class Deferred(Jobs):
    """Leaves each job queued, for the next server on this home to take up."""

    def enqueue(self, job_id: str) -> None:
        pass
