"""Routes that describe the studies."""

from typing import Any

from fastapi import APIRouter, Response

from app.api.common import Calling, download
from app.render import spreadsheets
from app.services.access import NotFound
from engine import registry

router = APIRouter(prefix="/studies", tags=["studies"])


@router.get("")
def list_studies(_caller: Calling) -> list[dict[str, Any]]:
    """Each study with its params' JSON schema, its inputs, tables and pass marks."""
    return [study.declaration() for study in registry.studies()]


@router.get("/{study}/examples/{role}", response_class=Response)
def download_example(_caller: Calling, study: str, role: str) -> Response:
    for expected in registry.find(study).inputs:
        if expected.role == role:
            kind, content = spreadsheets.example_file(expected.example())
            return download(content, f"example_{role}.{kind}")
    raise NotFound("This study takes no such file.")
