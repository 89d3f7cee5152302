"""What findings and charts both read from the tables."""

from dataclasses import dataclass
from functools import cached_property

from engine.reserving.catalogue import IN_A_SENTENCE, TITLES
from engine.reserving.reserve.params import ReserveParams
from engine.study import Row, Tables


@dataclass(frozen=True)
class Facts:
    params: ReserveParams
    tables: Tables

    @cached_property
    def reading(self) -> Row:
        return self.tables["reading"].row(0, named=True)

    @cached_property
    def origins(self) -> list[str]:
        return self.tables["origins"]["origin"].to_list()

    @cached_property
    def fitted(self) -> list[Row]:
        """The methods that ran, with the one in use first."""
        rows = self.tables["summary"].filter(status="ok").to_dicts()
        return [row | {"title": TITLES[row["method"]], "name": IN_A_SENTENCE[row["method"]]} for row in rows]

    @cached_property
    def ranged(self) -> Row | None:
        """The method whose range is quoted: Mack, or else the first with an error."""
        with_error = (row for row in self.fitted if row["p995"] is not None)
        return min(with_error, key=lambda row: row["method"] != "mack", default=None)

    @property
    def lags(self) -> int:
        return self.tables["factors"].height + 1

    @property
    def grain(self) -> str:
        return str(self.reading["grain"])

    @property
    def incurred(self) -> bool:
        return bool(self.reading["basis"] == "incurred")

    @property
    def amounts(self) -> str:
        return {"paid": "payments", "incurred": "incurred amounts"}.get(self.reading["basis"], "claim amounts")

    @property
    def reserve(self) -> str:
        return "IBNR reserve" if self.incurred else "reserve"

    def test(self, name: str) -> tuple[float | None, float | None]:
        outcomes = {test: (statistic, p_value) for test, statistic, p_value in self.tables["tests"].rows()}
        return outcomes.get(name, (None, None))

    def period(self, calendar: int) -> str:
        """A calendar period by name. A closed book's run past its last origin."""
        if calendar <= len(self.origins):
            return self.origins[calendar - 1]
        later = calendar - len(self.origins)
        return f"the {self.grain} after {self.origins[-1]}" if later == 1 else f"calendar {self.grain} {calendar}"
