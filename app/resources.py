"""Folders that lie beside `app` in a checkout, and inside it in a wheel."""

from pathlib import Path


def folder(name: str) -> Path:
    here = Path(__file__).parent
    return here / f"_{name}" if (here / f"_{name}").is_dir() else here.parent / name
