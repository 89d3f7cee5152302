"""Runs as durable DBOS workflows: one that a crash interrupts starts again with the server."""

import threading
from concurrent.futures import ThreadPoolExecutor

from sqlalchemy import select
from sqlalchemy.orm import Session, sessionmaker

from app.settings import Settings
from app.store import results
from app.store.database import database_url
from app.store.files import Files
from app.store.models import UNFINISHED, Run, now
from app.worker import Task, Worker
from engine import InputError, Result

QUEUE = "runs"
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

    def enqueue(self, run_id: str) -> None:
        self._launched.result()
        self._enqueue(run_id)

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
        def compute(run_id: str) -> None:
            self._compute(run_id)

        @DBOS.workflow(name="run_study")
        def run_study(run_id: str) -> None:
            compute(run_id)

        self._workflow = run_study
        DBOS.launch()
        DBOS.register_queue(QUEUE, worker_concurrency=RUNS_AT_ONCE)
        # A crash can fall between storing a run and queueing it.
        with self.sessions() as db:
            for run_id in db.scalars(select(Run.id).where(Run.state.in_(UNFINISHED)).order_by(Run.created_at)).all():
                self._enqueue(run_id)

    def _enqueue(self, run_id: str) -> None:
        from dbos import DBOS, SetWorkflowID

        with SetWorkflowID(run_id):
            DBOS.enqueue_workflow(QUEUE, self._workflow, run_id)
        DBOS.wake_queue(QUEUE)

    def _compute(self, run_id: str) -> None:
        while task := self._claim(run_id):
            worker = self._worker()
            try:
                worker.begin(task)
                outcome = self._watch(run_id, worker)
            except (EOFError, OSError):
                continue
            finally:
                worker.end()
            if isinstance(outcome, Result):
                with self.sessions.begin() as db:
                    results.save(db, run_id, outcome)
            elif outcome:
                self._fail(run_id, outcome)
            if not self._spares and not self._stopping.is_set():
                self._spares.append(Worker(self.settings))

    def _worker(self) -> Worker:
        try:
            return self._spares.pop()
        except IndexError:
            return Worker(self.settings)

    def _claim(self, run_id: str) -> Task | None:
        """Count an attempt before it begins, so that one which takes the server down with it counts too."""
        with self.sessions.begin() as db:
            if not results.update_unfinished(db, run_id, state="running", progress=0, attempts=Run.attempts + 1):
                return None
            run = db.get_one(Run, run_id)
            if run.attempts <= MOST_ATTEMPTS:
                return Task(run.study, run.params, {used.role: self.files.of(used.dataset) for used in run.inputs})
        self._fail(run_id, InputError(KEPT_CRASHING))
        return None

    def _watch(self, run_id: str, worker: Worker) -> Result | InputError | None:
        """Pass on progress until there is an outcome. None means that the run was cancelled or deleted."""
        while (outcome := worker.outcome(POLL_SECONDS)) is None:
            if self._stopping.is_set():
                self._update(run_id, state="queued", attempts=Run.attempts - 1)
                # Not an Exception, which DBOS would record: the workflow stays pending for the next start.
                raise SystemExit
            if not self._update(run_id, progress=worker.progress):
                return None
        return outcome

    def _fail(self, run_id: str, error: InputError) -> None:
        questions = [question.model_dump(mode="json") for question in error.questions]
        self._update(run_id, state="failed", error=str(error), questions=questions, finished_at=now())

    def _update(self, run_id: str, **values: object) -> bool:
        with self.sessions.begin() as db:
            return results.update_unfinished(db, run_id, **values)
