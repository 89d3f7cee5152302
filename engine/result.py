"""What a run produced, as one value for Python, JSON, the store and the page."""

import hashlib
import io
import platform
from functools import cache
from html import escape
from importlib.metadata import version
from pathlib import Path
from typing import Any

import polars as pl
from pydantic import ConfigDict, Field

from engine.charts import Chart
from engine.errors import Value
from engine.findings import Finding


class Source(Value):
    """A file that a run read. A frame passed from Python has no fingerprint."""

    name: str
    sha256: str | None
    rows: int
    notes: tuple[str, ...] = ()


class Result(Value):
    model_config = ConfigDict(arbitrary_types_allowed=True)

    study: str
    params: dict[str, Any]
    findings: tuple[Finding, ...]
    charts: tuple[Chart, ...]
    sources: dict[str, Source]
    versions: dict[str, str]
    tables: dict[str, pl.DataFrame] = Field({}, exclude=True)
    # What a viewer or a pack may have of `tables`.
    shared_tables: dict[str, pl.DataFrame] = Field({}, exclude=True)

    def finding(self, finding_id: str) -> Finding:
        return {finding.id: finding for finding in self.findings}[finding_id]

    def shared(self) -> "Result":
        return self.model_copy(update={"tables": self.shared_tables})

    def to_json(self) -> str:
        """The result document."""
        return self.json_bytes().decode()

    def json_bytes(self, before: str = "", after: str = "") -> bytes:
        """The document inside other text. polars writes the rows in place, since a table may have millions."""
        document = io.BytesIO()
        document.write(f'{before}{self.model_dump_json()[:-1]},"tables":{{'.encode())
        for position, (name, table) in enumerate(self.tables.items()):
            document.write(f'{"," * bool(position)}"{name}":'.encode())
            table.write_json(document)
        document.write(f"}}}}{after}".encode())
        return document.getvalue()

    def __repr__(self) -> str:
        lines = [f"{status_word(finding):<10}  {finding.headline}" for finding in self.findings]
        return "\n".join([f"{self.study}:", *lines, f"Tables: {', '.join(self.tables)}"])

    __str__ = __repr__

    def _repr_html_(self) -> str:
        rows = "".join(
            f"<tr><th>{status_word(finding)}</th><td style='text-align:left'>"
            f"<b>{escape(finding.headline)}</b><br>{escape(finding.detail)}</td></tr>"
            for finding in self.findings
        )
        return f"<table>{rows}</table><p>Tables: {', '.join(self.tables)}</p>"


def status_word(finding: Finding) -> str:
    return finding.status.capitalize() if finding.tested else "Not tested"


@cache
def versions() -> dict[str, str]:
    libraries = {name: version(name) for name in ("numpy", "scipy", "polars")}
    machine = f"{platform.system()} {platform.machine()}"
    return {
        "engine": release(Path(__file__).parent),
        **libraries,
        "python": platform.python_version(),
        "platform": machine,
    }


def release(*folders: Path) -> str:
    """The version with a digest of the source in these folders, since main changes more often than its number does."""
    sources = sorted(path for folder in folders for path in folder.rglob("*") if path.suffix in (".py", ".typ"))
    digest = hashlib.sha256(b"".join(path.read_bytes() for path in sources)).hexdigest()
    return f"{version('tailwise')}+{digest[:8]}"
