"""A review to test with, built through the API."""

import math

from engine.capital.examples import out_of_sample

MILLIONS = {"currency": "GBP", "scale": 1_000_000}
DETAILS = {"name": "Year-end 2025", "valuation_date": "2025-12-31", "materiality": 25, **MILLIONS}
RESPONSE = {"kind": "fix", "reason": "Refit it.", "owner": "Head of capital", "due": "2026-03-31"}


class Cycle:
    def __init__(self, analyst, viewer):
        self.analyst = analyst
        self.id = analyst("POST /reviews", DETAILS)["id"]
        analyst(f"PUT /reviews/{self.id}/viewers", [viewer.caller.id])
        self.model = self.add_model("Capital model", ["capital", "monitoring"])

    def add_model(self, name, uses):
        return self.analyst(f"POST /reviews/{self.id}/models", {"name": name, "owner": "An owner", "uses": uses})["id"]

    def attach(self, run_id, model=None):
        return self.analyst(f"POST /models/{model or self.model}/runs", {"run": run_id})["id"]

    def exceedance(self, mean=100, name="Promise", model=None, **params):
        """A red test. Its amount is close to 1.05 times the mean, in millions (see `residual`)."""
        params = {"reference": {"mean": mean}, "methods": ["exp_plugin"], "trials": 5000, **MILLIONS} | params
        return self.attach(self.analyst("POST /runs", {"study": "ersatz", "name": name, "params": params})["id"], model)

    def proxy_file(self, name="tests.csv", **options):
        dataset = self.analyst.upload(name, out_of_sample(**options).write_csv().encode())
        self.analyst(f"PUT /datasets/{dataset}/answers", {"convention": "loss", "scr": 1000})
        return dataset

    def proxy(self, dataset):
        run = {"study": "proxy", "name": "Proxy", "data": dataset, "params": MILLIONS}
        return self.attach(self.analyst("POST /runs", run)["id"])

    def rerun(self, test_id, **change):
        run_id = next(test for test in self.dossier()["tests"] if test["id"] == test_id)["run_id"]
        run = self.analyst(f"GET /runs/{run_id}")
        again = {"study": run["study"], "params": run["params"] | change}
        self.analyst(f"PUT /tests/{test_id}/run", {"run": self.analyst("POST /runs", again)["id"]})

    def dossier(self):
        return self.analyst(f"GET /reviews/{self.id}")

    def summary(self):
        return self.analyst(f"GET /reviews/{self.id}/summary")

    def respond_to_all(self, **response):
        for weakness in self.summary()["weaknesses"]:
            self.analyst(
                f"PUT /tests/{weakness['test_id']}/findings/{weakness['finding_id']}/response", RESPONSE | response
            )

    def sign(self, signer):
        self.respond_to_all()
        self.analyst(f"POST /reviews/{self.id}/submit")
        return signer(f"POST /reviews/{self.id}/sign")

    def roll_forward(self):
        following = {"name": "Year-end 2026", "valuation_date": "2026-12-31"}
        self.id = self.analyst(f"POST /reviews/{self.id}/roll-forward", following)["id"]


def residual(mean):
    """Adding r to the estimate cuts an exponential's exceedance, (1 + ln 200 / 10)^-10, by exp(-r / mean)."""
    return 1e6 * mean * math.log((1 + math.log(200) / 10) ** -10 / 0.005)
