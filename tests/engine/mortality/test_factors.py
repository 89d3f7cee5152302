import numpy as np
import polars as pl
import pytest

from engine import InputError
from engine.mortality import factors
from engine.mortality.examples import annuity_extract
from tests.engine.mortality.designs import designed, examined
from tests.engine.mortality.extracts import asked

LIVES = pl.DataFrame(
    {
        "entry_age": [50, 58, 61, 62, 63, 64, 65],
        "exit_age": [60, 70, 71, 72, 73, 74, 75],
        "died": [1, 1, 1, 1, 1, 0, 0],
        "area": ["Alps", "Urban", "rural", None, "Urban", "rural", "URBAN"],
        "height": [9, 1, 2, 3, None, 4, 5],
    }
)


def test_terms_follow_the_factors_and_skip_the_first_level_in_use():
    _, model = designed(LIVES, ["Height", "area"])
    # Heights 1 to 5 have mean 3 and variance 2.
    terms = np.column_stack([model.units.effects(unit) for unit in np.eye(4)]) * model.scales + model.centres

    assert model.terms == ["height", "height=unknown", "area=unknown", "area=Urban"]
    assert model.lives.spells.entry.tolist() == [58, 61, 62, 63, 64, 65]
    assert model.scales[0] == pytest.approx(np.sqrt(2))
    assert terms == pytest.approx(
        np.array([[1, 0, 0, 1], [2, 0, 0, 0], [3, 0, 1, 0], [3, 1, 0, 1], [4, 0, 0, 0], [5, 0, 0, 1]])
    )


def test_a_factor_with_one_level_has_no_terms():
    assert designed(LIVES.with_columns(sex=pl.lit("M")), ["sex"])[1].terms == []


def test_adding_a_factor_keeps_the_work_already_done():
    seen, params = examined(annuity_extract(500))
    first = factors.design(seen, params, ["sex"], 60)

    assert factors.design(seen, params, ["sex", "region"], 60).factors[0] is first.factors[0]
    assert factors.design(seen, params, ["sex"], 70).lives.start_age == 70


@pytest.mark.parametrize(
    ("names", "cause"),
    [
        (["id"], "identify people"),
        (["postcode"], "identify people"),
        (["date_of_birth"], "identify people"),
        (["smoker"], "no column"),
        (["region", "half"], "cannot be told apart"),
        (["pension", "monthly"], "cannot be told apart"),
        (["status"], "nobody dies"),
        (["one"], "the same for every life"),
    ],
)
def test_factors_that_cannot_be_fitted_are_refused(names, cause):
    extract = annuity_extract(500).with_columns(
        half=pl.col("region").replace({"East": "North", "West": "South"}), monthly=pl.col("pension") / 12, one=1
    )
    with pytest.raises(InputError, match=f"^factors: .*{cause}"):
        designed(extract, names)


@pytest.mark.parametrize("name", ["pension", "pension_band"])
def test_pensions_wiped_at_death_are_no_factor(name):
    with pytest.raises(InputError, match="pension_band out of factors"):
        designed(annuity_extract(1000, faults=["zeroed_pensions"]), [name])


def test_lost_deaths_need_a_study_start():
    # The generator drops the deaths before 2015.
    extract = annuity_extract(faults=["missing_deaths"])
    with pytest.raises(InputError, match="study_start") as raised:
        factors.require_whole_history(*examined(extract))

    assert asked(raised.value) == {("study_start",): "2015-01-01"}
    factors.require_whole_history(*examined(extract, study_start="2015-01-01"))


def test_the_default_start_age_counts_all_lives_together():
    lives = pl.DataFrame({"entry_age": [58.0] * 10 + [62.5] * 10, "exit_age": 80, "died": 1, "sex": ["M", "F"] * 10})

    assert factors.default_start_age(*examined(lives)) == 63
    assert factors.default_start_age(*examined(lives.drop("sex"))) == 63


def test_numbers_and_broad_columns_are_offered():
    seen, _ = examined(annuity_extract(500).with_columns(score=pl.int_range(500), name="Mx " + pl.col("id")))

    assert factors.choices(seen.ledger.extract) == ["sex", "pension_band", "region", "pension", "score"]
