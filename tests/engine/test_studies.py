"""What every study must do, whatever it is about."""

import json
import re
from concurrent.futures import ThreadPoolExecutor

import pytest

from engine import registry, runner
from engine.areas import AREAS
from engine.simulation import Job
from tests.examples import example_data, example_result

pytestmark = pytest.mark.parametrize("name", registry.MODULES)


def test_its_recorded_params_give_the_same_result_on_any_number_of_threads(name):
    first = example_result(name)

    for threads in (1, 3):
        with ThreadPoolExecutor(threads) as executor:
            again = runner.prepare(name, example_data(name), first.params).execute(Job(executor))
        assert again.to_json() == first.to_json()


def test_its_document_is_strict_json(name):
    document = json.loads(example_result(name).to_json(), parse_constant=pytest.fail)

    assert document["study"] == name


def test_its_evidence_exists_and_viewers_may_see_every_charts_table(name):
    result = example_result(name)
    findings, charts = [finding.id for finding in result.findings], [chart.id for chart in result.charts]

    assert len(set(findings)) == len(findings)
    assert {finding.chart for finding in result.findings} <= {None, *charts}
    assert {finding.table for finding in result.findings} <= {None, *result.tables}
    assert {chart.finding for chart in result.charts} <= {None, *findings}
    assert {chart.table for chart in result.charts} <= set(result.shared_tables)


def test_a_graded_finding_states_its_rule_and_no_headline_names_a_param(name):
    for finding in example_result(name).findings:
        assert finding.status == "info" or finding.rule.text
        assert not re.search(r"[a-z]_[a-z]|\bnan\b|None", finding.headline)


def test_one_areas_question_leads_to_it(name):
    assert [study.name for area in AREAS for study in area.studies].count(name) == 1
