"""The durable queue. A patrol gives every unfinished job a DBOS workflow in a process that is alive."""

import logging
import threading
import time
from collections.abc import Callable

from sqlalchemy import select

from app.settings import Settings
from app.store import presence
from app.store.database import Sessions, database_url
from app.store.files import Files
from app.store.models import UNFINISHED, Replay, Run

QUEUE = "runs"
RUNS_AT_ONCE = 2
PATROL_SECONDS = 1
IDLE_SECONDS = 10

log = logging.getLogger(__name__)


class Queue:
    """DBOS is one to a process, so only one of these may be open at a time. It is imported late, being slow to."""

    def __init__(self, settings: Settings, sessions: Sessions, files: Files, compute: Callable[[str], None]) -> None:
        self.settings, self.sessions, self.files, self._compute = settings, sessions, files, compute
        self._presence = presence.announce(sessions.kw["bind"], settings.home)
        self._workflow: Callable[[str], None] | None = None
        self._computing: set[str] = set()
        self._idle_since: dict[str, float] = {}
        self._woken, self._closing = threading.Event(), threading.Event()
        self._thread = threading.Thread(target=self._keep_watch, name="patrol", daemon=True)
        self._thread.start()

    def wake(self) -> None:
        self._woken.set()

    def close(self) -> None:
        from dbos import DBOS

        self._closing.set()
        self.wake()
        # DBOS waits without end for a database that is down.
        self._thread.join(10)
        DBOS.destroy(destroy_registry=True, workflow_completion_timeout_sec=2)
        self._presence.close()

    def _keep_watch(self) -> None:
        failing = False
        while not self._closing.is_set():
            self._woken.clear()
            try:
                self._patrol()
                failing = False
            except Exception:
                if not failing:
                    log.exception("The queue is held up, and will keep trying")
                failing = True
            self._woken.wait(PATROL_SECONDS)

    def _patrol(self) -> None:
        from dbos import DBOS, SetWorkflowID

        self._presence.renew()
        self._workflow = self._workflow or self._launch()
        unfinished = self._unfinished()
        listed = DBOS.list_workflows(workflow_ids=unfinished, load_input=False, load_output=False) if unfinished else []
        owners = {flow.workflow_id: str(flow.executor_id) for flow in listed if flow.status == "PENDING"}
        waiting = {flow.workflow_id for flow in listed if flow.status == "ENQUEUED"}
        # A fault of the database can end a workflow before its job, or hand one over without starting it.
        spent = {flow.workflow_id for flow in listed} - owners.keys() - waiting
        idle = {job_id for job_id, owner in owners.items() if owner == self._presence.name} - self._computing
        self._idle_since = {job_id: self._idle_since.get(job_id, time.monotonic()) for job_id in idle}
        spent |= {job_id for job_id, since in self._idle_since.items() if time.monotonic() > since + IDLE_SECONDS}
        for job_id in unfinished:
            if job_id in spent:
                DBOS.delete_workflow(job_id)
            if job_id in spent or job_id not in owners.keys() | waiting:
                with SetWorkflowID(job_id):
                    DBOS.enqueue_workflow(QUEUE, self._workflow, job_id)
        if gone := [owner for owner in set(owners.values()) - {self._presence.name} if self._presence.is_gone(owner)]:
            log.info("Taking over the jobs of %d stopped processes", len(gone))
            DBOS.recover_workflows(gone)
        if unfinished:
            DBOS.wake_queue(QUEUE)
        self.files.tidy()

    def _unfinished(self) -> list[str]:
        with self.sessions() as db:
            wanted = (select(kind.created_at, kind.id).where(kind.state.in_(UNFINISHED)) for kind in (Run, Replay))
            return [job_id for _, job_id in sorted(row for of_kind in wanted for row in db.execute(of_kind))]

    def _launch(self) -> Callable[[str], None]:
        from dbos import DBOS

        # An earlier try may have failed halfway.
        DBOS.destroy(destroy_registry=True)
        DBOS(
            config={
                "name": "tailwise",
                "system_database_url": database_url(self.settings, "jobs.db").render_as_string(hide_password=False),
                "sys_db_pool_size": 5,
                "executor_id": self._presence.name,
                # Pinned, or jobs queued before an upgrade would never be taken up after it.
                "application_version": "1",
                "log_level": "ERROR",
            }
        )

        @DBOS.step(name="compute")
        def compute(job_id: str) -> None:
            self._computing.add(job_id)
            try:
                self._compute(job_id)
            finally:
                self._computing.discard(job_id)

        @DBOS.workflow(name="run_study")
        def workflow(job_id: str) -> None:
            compute(job_id)

        DBOS.launch()
        DBOS.register_queue(QUEUE, worker_concurrency=RUNS_AT_ONCE)
        return workflow
