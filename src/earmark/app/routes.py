"""What the server serves: the page, the calls that it makes, uploads, and the project's own files."""

import json
import re
from collections.abc import Callable
from contextlib import nullcontext
from functools import cache
from inspect import signature
from pathlib import Path
from types import UnionType
from typing import Any, get_args, get_origin

from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.middleware import Middleware
from starlette.requests import ClientDisconnect, Request
from starlette.responses import FileResponse, PlainTextResponse, Response
from starlette.routing import Route
from starlette.types import ASGIApp, Receive, Scope, Send

from earmark.app.calls import CALLS, Array
from earmark.app.precedence import Precedence
from earmark.app.session import Session
from earmark.app.wording import worded
from earmark.errors import EarmarkError, InputError
from earmark.support.files import written_whole
from earmark.support.names import safe_name
from earmark.support.searching import is_system_file

PAGE = Path(__file__).parent / "page"
# Windows' registry often has a wrong type for .js, which a browser then refuses to run.
_TYPES = {".html": "text/html", ".js": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml"}
_SHOWN = {".html": "text/html", ".png": "image/png"}
_DOCUMENT_POLICY = "sandbox allow-modals; default-src 'none'; img-src data:; media-src data:; style-src 'unsafe-inline'"
_signature = cache(signature)


def application(session: Session) -> Starlette:
    """Return the site, which has no guard of its own."""
    routes = [
        Route("/api/{name}", _call, methods=["POST"]),
        Route("/upload/{batch}/{name}", _upload, methods=["POST"]),
        Route("/files/{path:path}", _project_file),
        Route("/{path:path}", _page_file),
    ]
    handlers = dict.fromkeys([EarmarkError, OSError, ClientDisconnect, Exception], _failure)
    first = Middleware(_page_first, session.precedence)
    site = Starlette(routes=routes, middleware=[first], exception_handlers=handlers)
    site.state.session = session
    return site


def _page_first(app: ASGIApp, precedence: Precedence) -> ASGIApp:
    """Let every request go before the server's own work, but for a search, which is such work."""

    async def answer(scope: Scope, receive: Receive, send: Send) -> None:
        with nullcontext() if scope["path"].endswith("/api/search") else precedence.request():
            await app(scope, receive, send)

    return answer


async def _call(request: Request) -> Response:
    if (function := CALLS.get(request.path_params["name"])) is None:
        raise HTTPException(404)
    return await run_in_threadpool(_answer, function, request.app.state.session, await request.body())


def _answer(function: Callable[..., Any], session: Session, body: bytes) -> Response:
    try:
        values = json.loads(body or b"{}")
        _signature(function).bind(session, **values)
    except (ValueError, TypeError) as error:
        raise InputError(f"the request is malformed: {error}") from None
    if wrong := [name for name in values if not _fits(values[name], _signature(function).parameters[name].annotation)]:
        raise InputError(f"the request is malformed: {wrong[0]} has the wrong type")
    result = function(session, **values)
    if isinstance(result, Array):
        return Response(result.data, headers={"X-Facts": json.dumps(result.facts)})
    return Response(json.dumps(result), media_type="application/json")


def _fits(value: object, kind: Any) -> bool:
    """Say whether a JSON value is of the type that a parameter states."""
    if isinstance(kind, UnionType):
        return any(_fits(value, each) for each in get_args(kind))
    if kind is float:
        return isinstance(value, int | float) and abs(value) < 1e15
    if get_origin(kind) is list:
        return isinstance(value, list) and all(_fits(each, get_args(kind)[0]) for each in value)
    return isinstance(value, get_origin(kind) or kind)


async def _upload(request: Request) -> Response:
    batch, name = request.path_params["batch"], request.path_params["name"]
    if not re.fullmatch("[0-9a-f]{8}", batch):
        raise HTTPException(404)
    target = request.app.state.session.project.imports / batch / safe_name(name)
    with written_whole(target) as draft, draft.open("wb") as file:
        async for chunk in request.stream():
            file.write(chunk)
    return Response()


def _project_file(request: Request) -> Response:
    project = request.app.state.session.project
    file = _file_in(project.folder, request.path_params["path"])
    # What was brought in may hold anything, so only results are shown.
    shown = _SHOWN.get(file.suffix) if file.is_relative_to(project.results.resolve()) else None
    headers = {"Content-Security-Policy": _DOCUMENT_POLICY}
    if shown:
        return FileResponse(file, headers=headers, media_type=shown)
    return FileResponse(file, headers=headers, media_type="application/octet-stream", filename=file.name)


async def _page_file(request: Request) -> Response:
    file = _file_in(PAGE, request.path_params["path"] or "index.html")
    return Response(file.read_bytes(), media_type=_TYPES.get(file.suffix))


def _file_in(folder: Path, name: str) -> Path:
    """Return a file that is really in a folder: no link, drive or `..` leads out, and nothing hidden is served."""
    parts = name.split("/")
    if not any(re.search(r"[\\:\x00]", part) or part in {"", ".."} or is_system_file(part) for part in parts):
        file = folder.joinpath(*parts).resolve()
        if file.is_relative_to(folder.resolve()) and file.is_file():
            return file
    raise HTTPException(404)


def _failure(request: Request, error: Exception) -> Response:
    """Answer 400 to what will always be refused, and 500 to what the page may try again."""
    if isinstance(error, EarmarkError | ClientDisconnect):
        message = worded(str(error), request.app.state.session.project)
        return PlainTextResponse(message.encode(errors="replace"), 400)
    if isinstance(error, OSError):
        return PlainTextResponse(f"The project's folder cannot be used: {error.strerror}.", 500)
    return PlainTextResponse(f"This is a fault in earmark ({type(error).__name__}). Its terminal has the details.", 500)
