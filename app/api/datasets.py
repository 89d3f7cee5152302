"""Routes for uploaded files."""

from collections.abc import Iterator
from typing import Annotated, Any

from anyio import from_thread
from fastapi import APIRouter, Body, Request
from fastapi.responses import FileResponse

from app.api.common import Calling, Reply, Time
from app.services import datasets

router = APIRouter(prefix="/datasets", tags=["datasets"])
RAW_BODY = {
    "requestBody": {"content": {"application/octet-stream": {"schema": {"type": "string", "format": "binary"}}}}
}


class DatasetReply(Reply):
    id: str
    name: str
    sha256: str
    size: int
    reading: dict[str, Any]
    answers: dict[str, Any]
    suits: list[str]
    created_at: Time
    erased_at: Time | None


@router.put("", openapi_extra=RAW_BODY)
def upload(caller: Calling, name: str, request: Request) -> DatasetReply:
    """The raw body is the file: CSV, TSV, xlsx, Parquet, or a capital model in JSON."""
    stream = request.stream()

    async def next_chunk() -> bytes | None:
        return await anext(stream, None)

    def chunks() -> Iterator[bytes]:
        while (chunk := from_thread.run(next_chunk)) is not None:
            yield chunk

    declared_bytes = int(request.headers.get("content-length", 0))
    return DatasetReply.model_validate(datasets.upload(caller, name, chunks(), declared_bytes))


@router.get("")
def list_datasets(caller: Calling) -> list[DatasetReply]:
    return [DatasetReply.model_validate(dataset) for dataset in datasets.listed(caller)]


@router.get("/{dataset_id}")
def get_dataset(caller: Calling, dataset_id: str) -> DatasetReply:
    return DatasetReply.model_validate(datasets.get(caller, dataset_id))


@router.get("/{dataset_id}/file", response_class=FileResponse, responses={200: RAW_BODY["requestBody"]})
def download_dataset(caller: Calling, dataset_id: str) -> FileResponse:
    """The file, byte for byte."""
    file = datasets.hand_over(caller, dataset_id)
    return FileResponse(file.path, media_type="application/octet-stream", filename=file.name)


@router.put("/{dataset_id}/answers")
def set_answers(caller: Calling, dataset_id: str, params: Annotated[dict[str, Any], Body()]) -> DatasetReply:
    """Replace the params that later runs take from this dataset: its reading, and answers such as `extract_date`."""
    return DatasetReply.model_validate(datasets.remember(caller, dataset_id, params, afresh=True))


@router.post("/{dataset_id}/erase")
def erase_dataset(caller: Calling, dataset_id: str) -> DatasetReply:
    """For admins: destroy the file. Its fingerprint and its runs' results stay."""
    return DatasetReply.model_validate(datasets.erase(caller, dataset_id))


@router.delete("/{dataset_id}", status_code=204)
def delete_dataset(caller: Calling, dataset_id: str) -> None:
    datasets.delete(caller, dataset_id)
