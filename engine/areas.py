"""The question that leads to each folder of studies."""

from dataclasses import dataclass

from engine import registry
from engine.study import AnyStudy


@dataclass(frozen=True)
class Area:
    folder: str
    title: str
    question: str

    @property
    def studies(self) -> list[AnyStudy]:
        inside = f"engine.{self.folder}."
        return [registry.find(name) for name, module in registry.MODULES.items() if module.startswith(inside)]


AREAS = (
    Area("ersatz", "Rare losses", "Can we trust our 1-in-200 estimates?"),
    Area("mortality", "Mortality", "Are our mortality data and basis sound?"),
    Area("capital", "Capital model", "Does our capital model hold together?"),
    Area("reserving", "Reserving", "Have we set enough aside for claims?"),
)
