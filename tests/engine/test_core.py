from datetime import date

import pytest

import engine
from engine import wording
from engine.findings import Finding, PassMark, Rule, lead
from engine.mortality.examples import annuity_extract
from engine.simulation import Job, simulate

RATIO = Rule(
    id="r",
    measure="ratio",
    template="Green up to {amber}.",
    marks=(PassMark(name="amber", value=1.2, looser="higher"), PassMark(name="red", value=2, looser="higher")),
)


@pytest.mark.parametrize(("value", "status"), [(1.2, "green"), (1.21, "amber"), (2, "amber"), (2.01, "red")])
def test_a_value_on_a_pass_mark_passes_it(value, status):
    assert RATIO.grade(value) == status


def test_a_status_is_open_to_noise_only_near_a_mark():
    assert RATIO.open_to_noise(1.19, 0.01)
    assert not RATIO.open_to_noise(1.1, 0.01)


def test_pass_marks_move_the_status_and_are_recorded_with_it():
    # Ten years of the plug-in deliver 2.85 times the promised breaches: (1 + ln 200 / 10)^-10 / 0.005.
    finding = engine.run("ersatz", pass_marks={"promise": {"red": 3}}).finding("promise_exp_plugin")

    assert (finding.status, finding.rule["red"]) == ("amber", 3)


def test_only_a_run_with_a_currency_and_a_unit_has_amounts():
    def amount(**money):
        result = engine.run("ersatz", trials=1000, **money)
        return result.finding("promise_exp_plugin").amount, result.tables["results"]["residual_var"][0]

    priced, in_thousands = amount(currency="GBP", scale=1000)
    assert priced == pytest.approx(1000 * in_thousands)
    assert amount(currency="GBP")[0] is None


def test_a_run_is_led_by_its_first_worst_finding_and_never_by_a_comparison():
    statuses = [
        ("green", {}),
        ("red", {"for_comparison": True}),
        ("amber", {"tested": False}),
        ("amber", {}),
        ("amber", {}),
    ]
    findings = [Finding(id=str(at), status=status, headline="", **more) for at, (status, more) in enumerate(statuses)]

    assert [lead(findings[:length]).id for length in (2, 3, 5)] == ["0", "2", "3"]


def test_what_was_read_runs_again_with_the_params_it_was_read_with():
    frame = annuity_extract(500)
    data = engine.read("survival", frame, extract_date=date(2025, 12, 31))

    direct = engine.run("survival", frame, extract_date="2025-12-31", group_by=[])

    assert engine.run("survival", data, group_by=[]).to_json() == direct.to_json()


def test_progress_can_cancel_a_simulation_before_the_rest_is_begun():
    begun = []

    def cancel(_share):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        list(simulate(begun.append, [1] * 10_000, seed=1, job=Job(progress=cancel)))

    assert len(begun) < 1000


@pytest.mark.parametrize(
    ("words", "expected"),
    [
        (wording.money(18_400_000, "GBP"), "£18.4m"),
        (wording.money(-999_960, "eur"), "−€1m"),
        (wording.money(1200, "CHF", 2), "CHF 1.2k"),
        (wording.figure(1060.4), "1,060"),
        (wording.percent(0.0142), "1.4%"),
        (wording.one_in(0.005), "1 in 200"),
        (wording.count(1, "life", "lives"), "1 life"),
        (wording.count(10, "year", words=True), "ten years"),
    ],
)
def test_figures_read_as_a_director_would_say_them(words, expected):
    assert words == expected
