import json

import numpy as np
import polars as pl
import pytest
import xlsxwriter
from scipy import special, stats

from engine.capital.model.file import MODEL
from engine.capital.model.margins import Lognormal, Normal, Percentiles, StudentT
from engine.capital.model.template import life_insurer, template
from engine.errors import InputError, LimitError
from engine.reading.spec import Limits, Reading

SCORES = np.array([-12, -8, -2.5, -0.1, 0, 1, 8, 12])


def read(source, **reading):
    return MODEL.load(MODEL.open(source, Reading(**reading), Limits()))


def sheets():
    return {name: [table.columns, *map(list, table.rows())] for name, table in template(df=4.5).items()}


def saved(folder, book, corner=(0, 0)):
    path = folder / "model.xlsx"
    with xlsxwriter.Workbook(path) as file:
        for name, rows in book.items():
            sheet = file.add_worksheet(name)
            for number, row in enumerate(rows):
                sheet.write_row(corner[0] + number, corner[1], row)
    return path


def assert_is_the_example(model):
    given = life_insurer(df=4.5)
    assert (model.convention, model.family, model.df) == ("loss", "t", 4.5)
    for factor, expected in zip(model.factors, given["factors"], strict=True):
        assert factor.model_dump(mode="json") == expected
    matrix = np.eye(6)
    for first, second, rho in given["correlations"]:
        at = model.names.index(first), model.names.index(second)
        matrix[at] = matrix[at[::-1]] = rho
    assert model.correlations == pytest.approx(matrix)
    assert model.proxy.names(model.names) == [term["term"] for term in given["proxy"]]
    assert model.proxy.coefficients == pytest.approx([term["coefficient"] for term in given["proxy"]])


@pytest.mark.parametrize(
    ("factor", "peer"),
    [
        (Normal(name="x", mean=3, sd=2), stats.norm(3, 2)),
        (StudentT(name="x", location=1, scale=2, df=3.5), stats.t(3.5, 1, 2)),
        (StudentT(name="x", location=0, scale=1, df=1), stats.cauchy()),
        (Lognormal(name="x", mu=0.1, sigma=0.2, shift=-1), stats.lognorm(0.2, -1, np.exp(0.1))),
    ],
)
def test_margins_agree_with_scipy_far_into_both_tails(factor, peer):
    chances = special.ndtr(-np.abs(SCORES))
    expected = np.where(SCORES < 0, peer.ppf(chances), peer.isf(chances))
    assert factor.value(SCORES) == pytest.approx(expected, rel=1e-9)
    assert factor.score(expected) == pytest.approx(SCORES, abs=1e-9)
    assert factor.base == pytest.approx(peer.median())


def test_percentiles_are_straight_in_the_score_and_run_on_past_the_ends():
    factor = Percentiles(name="x", probabilities=special.ndtr([2, -1, 0]).tolist(), values=[50, -5, 10])
    scores, values = [-3, -0.5, 0, 1, 4], [-35, 2.5, 10, 30, 90]
    assert factor.value(scores) == pytest.approx(values)
    assert factor.score(values) == pytest.approx(scores)


def test_a_value_that_cannot_be_reached_has_an_infinite_score():
    storm = Percentiles(name="x", probabilities=special.ndtr([-1, 1, 2]).tolist(), values=[0, 0, 10])
    assert storm.score([-1, 0, 5]) == pytest.approx([-np.inf, 0, 1.5])
    assert Lognormal(name="x", mu=0, sigma=1, shift=-1).score(-1.5) == -np.inf


def test_terms_are_read_as_typed_and_named_in_the_models_order():
    terms = {"Lapse × Equity²": 2, "equity**2 * lapse": 1, "Constant": 7, "Credit spread change": -1}
    model = read(life_insurer() | {"proxy": [{"term": t, "coefficient": c} for t, c in terms.items()]})
    values = np.random.default_rng(1).standard_normal((50_000, 6))
    assert model.proxy.names(model.names) == ["equity^2*lapse", "1", "credit_spread"]
    np.testing.assert_allclose(model.proxy(values), 3 * values[:, 0] ** 2 * values[:, 5] + 7 - values[:, 1], atol=1e-12)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_json(tmp_path, encoding):
    (tmp_path / "model").write_text(json.dumps(life_insurer(df=4.5)), encoding=encoding)
    assert_is_the_example(read(tmp_path / "model"))


def titled(book):
    return {name: [["Fictional Life plc"], ["Year end", 2026], [], *rows] for name, rows in book.items()}


def shouted(book):
    return {
        f"{number}. {name.upper()}": [[cell.upper().replace("_", " ") for cell in rows[0]], *rows[1:]]
        for number, (name, rows) in enumerate(book.items())
    }


def with_commas(book):
    def typed(cell):
        return None if cell is None else str(cell).replace(".", ",")

    return {name: [list(map(typed, row)) for row in rows] for name, rows in book.items()}


def matrix_changed(change):
    def changed(book):
        header, *rows = book["correlations"]
        rows = [[row[0], *(change(i, j, rho) for j, rho in enumerate(row[1:]))] for i, row in enumerate(rows)]
        return book | {"correlations": [[None, *header[1:]], *rows]}

    return changed


def reordered_by_label(book):
    header, *rows = book["correlations"]
    labels = {row[0]: row[1] for row in book["factors"]}
    return book | {"correlations": [header, *([labels[row[0]], *row[1:]] for row in reversed(rows))]}


def in_per_cents(book):
    book["factors"][2][-2] = "0.5%; 10%; 50%; 90%; 99.5%"
    book["factors"][4][5] = "10%"
    return book


def annotated(book):
    book["settings"] = [["Convention", "Loss"], ["Copula", "Student-t", "agreed"], ["Degrees of freedom", 4.5]]
    for name in ("factors", "correlations", "proxy"):
        header, first, *rows = book[name]
        book[name] = [[*header, "Comment"], [*first, "expert judgement"], [], *rows, [], ["Source: risk team"]]
    return book | {"Workings": [["anything", 1]]}


@pytest.mark.parametrize(
    "kept",
    [
        dict,
        titled,
        shouted,
        with_commas,
        reordered_by_label,
        in_per_cents,
        annotated,
        matrix_changed(lambda i, j, rho: rho if i >= j else None),
        matrix_changed(lambda i, j, rho: rho if i < j else None),
        matrix_changed(lambda i, j, rho: rho if i > j and rho else "-"),
        matrix_changed(lambda i, j, rho: 1 if i == j else f"{rho:.0%}"),
        matrix_changed(lambda _i, _j, rho: 100 * rho),
    ],
)
@pytest.mark.parametrize("corner", [(0, 0), (2, 1)])
def test_workbooks_as_people_keep_them(tmp_path, kept, corner):
    assert_is_the_example(read(saved(tmp_path, kept(sheets()), corner)))


@pytest.mark.parametrize(
    ("sheet", "row", "column", "cell", "message"),
    [
        ("settings", 1, 1, None, '"settings", convention: this is needed. Write loss or own_funds'),
        ("settings", 2, 1, "clayton", 'row 3, copula: "clayton" is not known'),
        ("settings", 3, 1, None, "a t copula needs its degrees of freedom"),
        ("factors", 4, 5, -1, 'row 5, column "sd": it must be greater than 0'),
        ("factors", 4, 5, None, 'row 5, column "sd": this is needed'),
        ("factors", 4, 5, "tbc", 'row 5, column "sd": "tbc" is not a number'),
        ("factors", 3, 5, 60, 'row 4, column "sd": this does not belong here'),
        ("factors", 4, 0, "Equity", "listed twice"),
        ("factors", 2, -1, "1; 2", "row 3: there are 5 probabilities and 2 values"),
        ("factors", 2, -1, "5; 4; 3; 2; 1", "values must rise"),
        ("factors", 2, -1, "1, 2, 3, 4, 5", "joined by semicolons"),
        ("correlations", 1, 2, -0.4, 'row 2, column "credit_spread".*-0.5 at.*row 3, column "equity".*symmetric'),
        ("correlations", 1, 2, -50, "between -1 and 1"),
        ("correlations", 1, 1, 0.9, "with itself"),
        ("correlations", 1, 0, "equitty", 'no risk factor called "equitty"'),
        ("correlations", 0, 1, "equitty", 'no risk factor called "equitty"'),
        ("proxy", 1, 0, "equitty^2", 'row 2, column "term".*"equitty"'),
        ("proxy", 1, 0, "equity^0.5", "is not a term"),
        ("proxy", 1, 0, "-equity", "is not a term"),
        ("proxy", 1, 1, None, 'row 2, column "coefficient": this is needed'),
    ],
)
def test_a_slip_in_a_workbook_is_named_by_its_cell(tmp_path, sheet, row, column, cell, message):
    book = sheets()
    book[sheet][row][column] = cell
    with pytest.raises(InputError, match=message):
        read(saved(tmp_path, book))


def test_a_misnamed_matrix_is_not_taken_for_independence(tmp_path):
    book = sheets()
    book["Dependency"] = book.pop("correlations")
    with pytest.raises(InputError, match='"Dependency" holds them'):
        read(saved(tmp_path, book))


def test_the_proxy_may_be_left_to_the_runs(tmp_path):
    assert read(saved(tmp_path, sheets() | {"proxy": [["term", "coefficient"]]})).proxy is None


def test_an_ambiguous_number_is_asked_about(tmp_path):
    path = saved(tmp_path, sheets() | {"proxy": [["term", "coefficient"], ["equity", "1,500"]]})
    with pytest.raises(InputError) as refusal:
        read(path)
    assert refusal.value.questions[0].param == ("decimal",)
    assert read(path, decimal=",").proxy.coefficients == [1.5]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"correlation": []}, "correlation: this does not belong here"),
        ({"correlations": [["equity", -0.5]]}, "two factors and a number"),
        ({"correlations": [["equity", "lapse", 0.1], ["lapse", "equity", 0.2]]}, "symmetric"),
        ({"copula": {"df": 5}}, "copula.family: this is needed"),
        ({"copula": "t"}, "copula: it must be a set of keys"),
        ({"factors": []}, "factors: "),
        ({"factors": {"equity": 1}}, "factors: "),
        ({"factors": [{"name": "a", "distribution": "normal", "mean": 0}]}, r"factors\[0\].sd \(a\): this is needed"),
        ({"proxy": [{"term": "equity", "coefficient": float("nan")}]}, r"proxy\[0\].coefficient"),
    ],
)
def test_a_slip_in_json_is_named_by_its_key(change, message):
    with pytest.raises(InputError, match=message):
        read(life_insurer() | change)


@pytest.mark.parametrize(
    "content",
    [b"", b"a,b\n1,2\n", b"[1]", b'{"a": 1}', b'{"factors": [,]}', b"{\xff", pytest.param(b"1\n" * 9999, id="large")],
)
def test_other_files_are_refused_on_opening_and_never_as_past_a_limit(tmp_path, content):
    (tmp_path / "file").write_bytes(content)
    for source in (tmp_path / "file", saved(tmp_path, {"deaths": [["age"], [70]]}), pl.DataFrame({"a": [1]})):
        with pytest.raises(InputError) as refusal:
            MODEL.open(source, Reading(), Limits(file_bytes=10_000))
        assert not isinstance(refusal.value, LimitError)


def test_the_preview_lists_each_factor_with_its_extremes():
    cells = MODEL.open(life_insurer(), Reading(), Limits()).cells
    assert cells.row(1)[-3:] == (-95, 0, 190)
    assert cells.row(3)[:5] == ("property", "Property return", "fraction", "normal", "mean 0, sd 0.1")
