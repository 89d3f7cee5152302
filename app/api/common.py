"""What every route shares: the caller, downloads and error replies."""

from datetime import UTC, datetime
from typing import Annotated, Any, TypeVar, cast
from urllib.parse import quote

from fastapi import Depends, FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from fastapi.security import HTTPBearer
from pydantic import AfterValidator, BaseModel, ConfigDict

from app.services.access import Caller
from app.shapes import check_json, check_plain
from engine import InputError, Question, wording
from engine.errors import Refusal

Stored = TypeVar("Stored")
MEDIA_TYPES = {
    "csv": "text/csv",
    "pdf": "application/pdf",
    "zip": "application/zip",
    "svg": "image/svg+xml",
    "xlsx": "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
}


async def _plain(request: Request) -> None:
    check_plain([request.path_params, request.query_params.multi_items()])
    # FastAPI has read the body of a route that declares one. An upload's is a stream, and must be left alone.
    if request.scope["route"].body_field:
        check_json(await request.body())


async def _caller(
    request: Request,
    _scheme: Annotated[object, Depends(HTTPBearer(auto_error=False))],
    _checked: Annotated[None, Depends(_plain)],
) -> Caller:
    """The guard has identified the caller. The scheme is named only so that /docs offers a place for the token."""
    caller: Caller = request.state.caller
    return caller


def zoned(value: Stored) -> Stored:
    """Times are stored in UTC with no zone, but a reply must name it."""
    changed: Any = value
    if isinstance(value, datetime):
        changed = value.replace(tzinfo=UTC)
    elif isinstance(value, BaseModel):
        changed = value.model_copy(update={name: zoned(part) for name, part in value})
    elif isinstance(value, list | tuple):
        changed = type(value)(map(zoned, value))
    return cast(Stored, changed)


Calling = Annotated[Caller, Depends(_caller)]
Time = Annotated[datetime, AfterValidator(zoned)]


class Reply(BaseModel):
    """A shape for output, so that nothing stored is sent unless it is named."""

    model_config = ConfigDict(from_attributes=True)


class Problem(Reply):
    detail: str
    questions: tuple[Question, ...] = ()


def download(content: bytes | str, filename: str) -> Response:
    disposition = f"attachment; filename*=UTF-8''{quote(filename, safe='')}"
    media_type = MEDIA_TYPES[filename.rpartition(".")[2]]
    return Response(content, media_type=media_type, headers={"content-disposition": disposition})


def answer_errors(api: FastAPI) -> None:
    def reply(status: int, problem: Problem) -> JSONResponse:
        return JSONResponse(problem.model_dump(mode="json"), status)

    @api.exception_handler(Refusal)
    def refused(_request: Request, refusal: Refusal) -> JSONResponse:
        questions = refusal.questions if isinstance(refusal, InputError) else ()
        return reply(refusal.status, Problem(detail=wording.printable(str(refusal)), questions=questions))

    @api.exception_handler(RequestValidationError)
    def bad_request(_request: Request, error: RequestValidationError) -> JSONResponse:
        problems = (f"{'.'.join(map(str, problem['loc']))}: {problem['msg']}." for problem in error.errors())
        return reply(422, Problem(detail=wording.printable(" ".join(problems))))
