"""Terms in plain words."""

import re
from collections.abc import Iterator

STATUSES = {
    "Red": "Past the second pass mark.",
    "Amber": "Past the first pass mark, or a material fault cannot be ruled out.",
    "Green": "Within the pass mark, for this data and these assumptions only.",
    "Partly tested": "Green as far as it goes, but a planned test has no result, or one of its checks was not made.",
    "Not tested": "No result. It is never a pass.",
    "Info": "A fact with no pass mark.",
}
# Each term, with the pattern that finds it in a sentence and its meaning.
TERMS: dict[str, tuple[str, str]] = {
    "1 in 200": (
        r"1-in-200",
        "A loss so large that it should be exceeded in only one year out of 200. Insurers must hold "
        "enough capital to survive it.",
    ),
    "Bayes": (
        r"Bayes(?: [01])?",
        "A way of fitting that allows for not knowing the true average. It asks for more capital when data is short.",
    ),
    "Bootstrap": (
        r"bootstrap",
        "Measuring how uncertain a figure is by working it out again on many reshuffles of the same data.",
    ),
    "Chain ladder": (
        r"chain ladder",
        "The usual way to set a reserve. It assumes that newer years' claims will grow as older years' did.",
    ),
    "Copula": (
        r"copulas?",
        "The part of a capital model that says how risks move together, and so how often they go wrong at once.",
    ),
    "Correlation": (
        r"correlations?",
        "How closely two risks move together, from −100% (always opposite) through 0 to 100% (always together).",
    ),
    "Degrees of freedom": (
        r"degrees of freedom",
        "The dial on a t copula. The lower it is, the more often extremes arrive together.",
    ),
    "Diversification": (
        r"diversification",
        "The capital saved because the risks are unlikely to be at their worst together.",
    ),
    "Exceedance": (
        r"exceedances?",
        "How often the actual loss is larger than the estimate that was meant to cover it.",
    ),
    "Expected shortfall": (r"expected shortfall", "The average loss in the years that are worse than the 1-in-200."),
    "Exponential": (r"exponential", "A simple curve for losses, in which very large ones become rare quickly."),
    "Extract": (r"extracts?", "A copy of the policy records, taken from the administration system on one date."),
    "Fingerprint": (
        r"fingerprints?|SHA-256",
        "A code worked out from a file's bytes. Any change to the file changes it, and it reveals "
        "nothing of what the file holds.",
    ),
    "Gaussian": (r"Gaussian", "The commonest copula. Under it, extremes in different risks rarely coincide."),
    "IBNR": (
        r"IBNR",
        "Incurred but not reported: claims still to come, and growth in the estimates for those we know of.",
    ),
    "Mack": (r"Mack", "A standard range around the chain ladder's reserve. It assumes that the chain ladder is right."),
    "Materiality limit": (
        r"materiality(?: limit)?",
        "The size of error, in money, above which the board wants to hear of it and act.",
    ),
    "Out of sample": (r"out-of-sample", "Tested on cases that were not used to build the model."),
    "Override": (
        r"overrides?",
        "A person's view that a status should be different. It is shown beside the computed status, and "
        "never replaces it.",
    ),
    "Pareto": (
        r"Pareto",
        "A curve for losses with a fat tail: very large ones are rare, but far less rare than under an exponential.",
    ),
    "Pass mark": (
        r"pass marks?",
        "The point at which a finding turns amber or red. These are our own choices, not a regulator's.",
    ),
    "Percentile": (
        r"percentiles?",
        "The loss that a given share of outcomes stay below. The 99.5th is the 1-in-200 loss.",
    ),
    "Plug-in": (r"plug-in", "Fitting a curve to the data, then using it as if it were known to be exactly right."),
    "Proxy model": (
        r"proxy(?: model)?",
        "A fast stand-in for the full valuation model, used because the full one is too slow to run a million times.",
    ),
    "Reference model": (
        r"reference models?",
        "A world that we invent, so that we know its true answer and can see how close a method gets.",
    ),
    "Replay": (
        r"replay",
        "Working out a pack's figures again from the original files, to check that they come out the same.",
    ),
    "Reserve": (r"reserves?", "The money set aside for claims that have happened and are not yet fully paid."),
    "SCR": (r"SCR", "Solvency capital requirement: the capital needed to survive the 1-in-200 loss over one year."),
    "Simulation noise": (
        r"simulation (?:noise|error)",
        "The small wobble in a figure that was worked out from random trials. More trials shrink it; it "
        "is not a fault in the model.",
    ),
    "Survival curve": (
        r"survival curves?|Kaplan-Meier",
        "The share of people still alive at each age, counting each person only while we can see them.",
    ),
    "Tail dependence": (r"tail dependence", "The tendency of risks to have their very worst moments together."),
}
_NAMES = list(TERMS)
_PATTERN = re.compile(r"\b(?:" + "|".join(f"({pattern})" for pattern, _ in TERMS.values()) + r")\b", re.IGNORECASE)


def anchor(term: str) -> str:
    return term.lower().replace(" ", "-")


def marked(text: str) -> Iterator[tuple[str, str | None]]:
    """The text in pieces, each with the term that it is the first mention of, if any."""
    done, seen = 0, set()
    for found in _PATTERN.finditer(text):
        if (term := _NAMES[(found.lastindex or 1) - 1]) not in seen:
            seen.add(term)
            yield text[done : found.start()], None
            yield found[0], term
            done = found.end()
    yield text[done:], None
