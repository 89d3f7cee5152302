"""The charts of the extract itself: the lives in force, and where the rows went."""

import polars as pl

from engine.charts import Axis, Bars, Chart, Colour, Line, Panel
from engine.findings import Finding
from engine.mortality.accounting import FAULTS
from engine.mortality.audit_findings import REASON_WORDS
from engine.mortality.disclosure import about
from engine.mortality.words import period
from engine.wording import count, month, sentence_case


def lives_in_force(in_force: pl.DataFrame, bulk_transfer: Finding) -> Chart:
    peak_date, peak = in_force.row(in_force["lives"].arg_max() or 0)
    last_date, last = in_force.drop_nulls().row(-1)
    title = f"Pensions in payment peaked at {about(peak)} in {peak_date.year}"
    if last >= 0.98 * peak:
        title = f"{sentence_case(about(last))} pensions were in payment in {month(last_date)}"
    line = Line(x=in_force["date"], y=in_force["lives"], name="Lives in force")
    return Chart(
        id="in_force",
        title="A block of members moved on a single day" if bulk_transfer.is_weakness else title,
        subtitle=f"Lives in force at each month end, {period(in_force['date'][0], last_date)}",
        summary=f"{title}. A sudden step marks a bulk transfer or a change of system. Counts are rounded to tens, and "
        "those under ten are left out.",
        table="in_force",
        finding="bulk_transfer",
        panels=(Panel(x=Axis(format="date"), y=Axis(title="Lives", low=0), marks=(line,)),),
    )


def row_accounting(accounting: pl.DataFrame) -> Chart:
    rows = {reason: number for reason, number in accounting.rows() if number != 0}
    faulty = sum(rows.get(reason, 0) for reason in FAULTS)
    bars = []
    for position, (reason, number) in enumerate(rows.items()):
        exact = reason not in ("used", "no_exposure")
        text = "under 10" if number is None else f"{number:,}" if exact else about(number)
        colour: Colour = "navy" if reason == "used" else "orange" if reason in FAULTS else "grey"
        bars.append(Bars(at=[position], length=[number or 0], colour=colour, horizontal=True, texts=(text,)))
    reasons = Axis(categories=tuple(sentence_case(REASON_WORDS[reason]) for reason in rows))
    return Chart(
        id="rows",
        title=f"Faults kept {count(faulty, 'row')} out of the study" if faulty else "No row was lost to a fault",
        subtitle="Every row of the file, under the first reason that applies",
        summary="Any orange bars are faults. Second pensions, and rows outside the ages or period studied, are not.",
        table="row_accounting",
        finding="rejected_rows",
        panels=(Panel(x=Axis(title="Rows", low=0), y=reasons, marks=tuple(bars)),),
    )
