"""Errors as a page or, under the API's prefix, as JSON."""

from collections.abc import Mapping

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse, RedirectResponse
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect

from peerwell.errors import InputError, NotFoundError, PeerwellError
from peerwell.web.access import home
from peerwell.web.members.area import in_member_area
from peerwell.web.members.notices import notice
from peerwell.web.rendering import render, without_hints

API_PREFIX = "/api/v1"

_SORRY = "Something went wrong on our side. Please try again later."


def content_policy(framed_by: str) -> str:
    return (
        "default-src 'self'; object-src 'none'; base-uri 'none'; "
        f"form-action 'self'; frame-ancestors {framed_by}"
    )


SECURITY_HEADERS = {
    "Content-Security-Policy": content_policy("'none'"),
    "Cache-Control": "no-store",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
}


def is_api(request: Request) -> bool:
    return f"{request.scope['path']}/".startswith(f"{API_PREFIX}/")


def refuse(
    request: Request, status: int, message: str, headers: Mapping[str, str] | None = None
) -> Response:
    message = without_hints(message)
    response: Response
    if is_api(request):
        response = JSONResponse({"error": message}, status)
    elif in_member_area(request):  # a fault's own words are for staff, and may name a file
        told = message if status < 500 else _SORRY
        response = notice(request, status, told)
    else:
        response = render(request, "frame/error.html", status=status, message=message)
    response.headers.update(headers or {})
    return response


def handle_errors(app: FastAPI) -> None:
    app.exception_handler(PeerwellError)(_own_error)
    app.exception_handler(HTTPException)(_http_error)
    app.exception_handler(RequestValidationError)(_invalid_request)
    app.exception_handler(ClientDisconnect)(_cancelled)
    app.exception_handler(Exception)(_fault)


def _own_error(request: Request, error: PeerwellError) -> Response:
    if isinstance(error, NotFoundError):
        return refuse(request, 404, str(error))
    return refuse(request, 400 if isinstance(error, InputError) else 503, str(error))


def _http_error(request: Request, error: HTTPException) -> Response:
    if error.status_code == 403 and request.scope["path"] == "/":
        return RedirectResponse(home(request.state.account), 303)
    message = "There is nothing at this address." if error.status_code == 404 else error.detail
    return refuse(request, error.status_code, message, error.headers)


def _invalid_request(request: Request, error: RequestValidationError) -> Response:
    first = error.errors()[0]
    name = ".".join(map(str, first["loc"][1:])) or "request"
    return refuse(request, 400, f"Check {name}: {first['msg']}.")


def _cancelled(request: Request, error: ClientDisconnect) -> Response:
    """Someone gave up on an upload. That is no fault, and nobody is left to tell."""
    return Response(status_code=400)


def _fault(request: Request, error: Exception) -> Response:
    """This response is made outside the guard, so it brings its own headers."""
    message = "Something went wrong in Peerwell. The server's log has the details."
    return refuse(request, 500, message, SECURITY_HEADERS)
