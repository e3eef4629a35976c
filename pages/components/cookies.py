"""Middleware for the cookies that identify users, and for uploads without cookies.

The pages also work without this middleware.
"""

from starlette.datastructures import MutableHeaders
from starlette.middleware import Middleware
from starlette.middleware.base import BaseHTTPMiddleware, RequestResponseEndpoint
from starlette.requests import Request
from starlette.responses import PlainTextResponse, RedirectResponse, Response
from streamlit.web.server.starlette.starlette_app_utils import generate_xsrf_token_string

from w2v_core.common.config import AccessPolicy
from w2v_core.workspace.sessions import generate_key, is_valid_key

VISITOR_COOKIE, OWNER_COOKIE = "w2v_visitor", "w2v_owner"
_COOKIE_MAX_AGE_SECONDS = 365 * 24 * 3600
_XSRF_COOKIE = "_streamlit_xsrf"


def create_middleware(access: AccessPolicy) -> Middleware:
    async def dispatch_request(request: Request, call_next: RequestResponseEndpoint) -> Response:
        if "/_stcore/upload_file/" in request.url.path and _is_same_origin(request):
            _set_xsrf_token(request)
        if "owner" in request.query_params:
            return _authenticate_owner(request, access)
        response = await call_next(request)
        # Set the cookie on the HTML response, which a browser fetches first.
        is_page = response.headers.get("content-type", "").startswith("text/html")
        if is_page and not access.is_owner(request.headers.items()):
            _set_visitor_cookie(request, response)
        return response

    return Middleware(BaseHTTPMiddleware, dispatch=dispatch_request)


def _authenticate_owner(request: Request, access: AccessPolicy) -> Response:
    """Validate the `owner` query parameter, store it in a cookie, and redirect without it.

    The key must not stay in the URL, which a teacher sends to the class.
    """
    if not access.is_owner_key(key := request.query_params["owner"]):
        return PlainTextResponse("That is not the owner's key; see the server's terminal.", 403)
    response = RedirectResponse(f"?{request.url.remove_query_params('owner').query}", 303)
    response.set_cookie(OWNER_COOKIE, key, httponly=True, secure=request.url.scheme == "https")
    return response


def _set_visitor_cookie(request: Request, response: Response) -> None:
    if not is_valid_key(request.cookies.get(VISITOR_COOKIE)):
        is_https = request.url.scheme == "https"
        response.set_cookie(
            VISITOR_COOKIE, generate_key(), _COOKIE_MAX_AGE_SECONDS, httponly=True, secure=is_https
        )


def _is_same_origin(request: Request) -> bool:
    """Return whether the Sec-Fetch-Site or Origin header shows that `request` is same-origin.

    Scripts cannot set these headers. Browsers send the first only over TLS and to localhost.
    """
    if site := request.headers.get("sec-fetch-site"):
        return site == "same-origin"
    return request.headers.get("origin", "").partition("://")[2] == request.url.netloc


def _set_xsrf_token(request: Request) -> None:
    """Add a matching XSRF cookie and header to `request`, as Streamlit requires for uploads.

    In an iframe the browser drops that cookie. The same-origin check gives equivalent protection.
    """
    headers, token = MutableHeaders(scope=request.scope), generate_xsrf_token_string()
    headers["x-xsrftoken"] = token
    headers["cookie"] = f"{_XSRF_COOKIE}={token}"
