"""A large review's board summary, and the demo's PDF."""

import tempfile
from pathlib import Path

from fastapi.testclient import TestClient

from app.demo.home import VISITORS, open_home
from app.jobs import Inline
from app.server import create_app
from app.services import accounts
from app.services.access import operator
from app.services.site import Site
from tests.app.test_permissions import call
from tests.benchmarks.timing import Comparison, best_time


def comparisons():
    with tempfile.TemporaryDirectory() as folder:
        site = Site(open_home(Path(folder)).settings, Inline)
        token = accounts.create_token(operator(site), VISITORS[0])
        client = TestClient(create_app(site), headers={"authorization": f"Bearer {token}"})
        review = f"/api/reviews/{client.get('/api/reviews').json()[0]['id']}"
        yield Comparison(
            "the demo's PDF", best_time(lambda: client.get(f"{review}/draft/pdf").raise_for_status(), 3), 5
        )

        runs = [client.get(f"/api/runs/{test['run_id']}").json() for test in client.get(review).json()["tests"]]
        for number in range(100 // len(runs) - 1):
            model = client.post(f"{review}/models", json={"name": f"Model {number}", "owner": "O", "uses": ["capital"]})
            for run in runs:
                client.post(
                    f"/api/models/{model.json()['id']}/tests",
                    json={key: run[key] for key in ("study", "data", "params")},
                )
        # With last year's 100 runs to compare against, too.
        client.post(f"{review}/run")
        following = client.post(f"{review}/roll-forward", json={"name": "Next", "valuation_date": "2027-12-31"}).json()
        tests = client.post(f"/api/reviews/{following['id']}/run").json()
        seconds = best_time(lambda: call(client, "show_page", ["/", "", None]).raise_for_status())
        yield Comparison(
            f"the board summary of a review with {sum(bool(t['run_id']) for t in tests)} runs", seconds, 0.3
        )
