"""How each method would have fared in the past, and what a clean record is worth."""

from engine import wording
from engine.ersatz.loss_fit import rules, words
from engine.ersatz.loss_fit.words import Words
from engine.ersatz.words import failures
from engine.findings import Finding
from engine.study import Row

# A green is withheld if a model that fails this many times too often could well have earned it.
TELLING_MULTIPLE = 3


def judge(say: Words) -> list[Finding]:
    if "backtest" in say.tables:
        return [_backtest(say, row) for row in say.tables["backtest"].iter_rows(named=True)]
    untested = Finding(
        id="backtest",
        status="info",
        tested=False,
        headline="The estimates were not tested against what happened next, since no backtest was asked for.",
        detail=f"Set a backtest window to forecast each {say.noun} from those before it, and count the breaches.",
        use="capital",
    )
    return [untested]


def record(say: Words, row: Row) -> str:
    """Such as "33 times in 1,609 days"."""
    times = {1: "once", 2: "twice"}.get(row["exceptions"], f"{wording.spelt(row['exceptions'])} times")
    return f"{f'beaten {times}' if row['exceptions'] else 'never beaten'} in {say.periods(row['forecasts'])}"


def _backtest(say: Words, row: Row) -> Finding:
    rule, name, status = rules.BACKTEST.under(say.params), row["method"], row["zone"]
    power = {multiple: chance for method, multiple, chance in say.tables["power"].iter_rows() if method == name}
    found = f"{wording.sentence_case(say.whose(name))} estimate was {record(say, row)}"
    expected = wording.figure(row["expected"], 2)
    headline = f"{found}, against {expected} expected at {wording.one_in(say.params.alpha)}."
    details = [
        f"Each estimate was made by {say.params.the_method(name)} "
        f"from the {say.periods(say.params.window or 0)} before.",
        f"A sound model would be beaten this often or more {words.times_in_100(row['chance_this_many'])}."
        if row["exceptions"]
        else "",
    ]
    clustered = row["independence_p"] < rule["clustered"]
    if clustered:
        details.append("Breaches follow one another more than chance explains: the method is slow to notice a change.")
    if status == "green" and clustered:
        status, headline = "amber", f"{found}, against {expected} expected, and the breaches came in bunches."
    elif status == "green" and power.get(TELLING_MULTIPLE, 0) > rule["weak"]:
        multiple = max(multiple for multiple, chance in power.items() if chance > rule["weak"])
        status, headline = "info", f"{found}, which proves little: {_worth(multiple, power[multiple])}."
    if status != "info" and power:
        multiple = TELLING_MULTIPLE if TELLING_MULTIPLE in power else max(power)
        details.append(f"{wording.sentence_case(_worth(multiple, power[multiple]))}.")
    return Finding(
        id=f"backtest_{name}",
        status=status,
        headline=headline,
        detail=wording.sentences(*details, failures(row["failed_fits"], "window", "windows")),
        rule=rule,
        use="capital",
        for_comparison=name != say.in_use,
        chart="backtest" if name == next(iter(say.methods)) else None,
        table="backtest",
    )


def _worth(multiple: int, chance: float) -> str:
    return (
        f"a model that fails {wording.spelt(multiple)} times too often would look this clean "
        f"{words.times_in_100(chance)}"
    )
