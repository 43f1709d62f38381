"""The HTTP API and its page."""

import secrets
from collections.abc import Callable
from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Any

import sqlalchemy as sa
from fastapi import APIRouter, Depends, FastAPI, HTTPException, Query, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import FileResponse, JSONResponse
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer
from fastapi.staticfiles import StaticFiles

from exante.models.fitted import Fitted
from exante.service import messages
from exante.service.adviser import Adviser, NotFoundError, Record
from exante.service.batches import Batches
from exante.service.guard import Guard, Keys
from exante.service.store import ReusedIdError, Store
from exante.support.errors import InputError
from exante.support.version import __version__

PAGE = Path(__file__).with_name("page")
PROBLEMS = {
    400: "The body is not JSON.",
    401: "The service has an API key, and the request has no bearer.",
    403: "The bearer does not open this, or the request comes from a foreign page.",
    404: "An unknown item or slate.",
    409: "An event's id names a different event, or the model file cannot be loaded.",
    413: "The body is too large.",
    422: "A field is missing or wrong, or a value is off the scale.",
    503: "The database cannot be reached. Retry with the same event id.",
}

Credentials = Annotated[HTTPAuthorizationCredentials | None, Depends(HTTPBearer(auto_error=False))]
User = Annotated[messages.Id, Query()]


def create_app(
    first: Fitted, reload: Callable[[], Fitted], store: Store, api_key: str | None = None, hold_out: float = 0
) -> FastAPI:
    """Serves the `first` model, until a swap calls `reload` for the next."""
    keys = Keys(api_key, store)

    def ready_adviser(fitted: Fitted) -> Adviser:
        fresh = Adviser(fitted, store, hold_out)
        fresh.warm_up()
        return fresh

    adviser = ready_adviser(first)
    batches: Batches[tuple[str, int], Record] = Batches(lambda inquiries: adviser.recommend(inquiries))
    problems: dict[int | str, Any] = {
        status: {"model": messages.Problem, "description": text} for status, text in PROBLEMS.items()
    }
    api = APIRouter(prefix="/api", responses=problems, generate_unique_id_function=lambda route: route.name)

    @api.get("/about", response_model=messages.About)
    def about() -> Any:
        """The catalogue's size and the rating scale."""
        fitted = adviser.fitted
        scale = asdict(fitted.scale) if fitted.scale else None
        return {"items": len(fitted.items), "scale": scale, "calibrated": fitted.calibrated}

    @api.get("/items", response_model=list[messages.Title])
    def search_titles(q: Annotated[str, Query(max_length=200)] = "") -> Any:
        """The best-known items whose titles hold every word of `q`."""
        return adviser.search(q)

    @api.post("/visitors")
    def admit_visitor(visit: messages.Visit, bearer: Credentials) -> messages.Visitor:
        """A new user with her token. With the API key, the token of a named user."""
        if visit.user is not None:
            keys.check(bearer)
        user = visit.user or f"visitor-{secrets.token_hex(8)}"
        return messages.Visitor(user=user, token=keys.token(user))

    @api.post("/recommendations", response_model=messages.Recommendations)
    async def recommend(inquiry: messages.Inquiry, bearer: Credentials) -> Any:
        """Her lists and next questions. It is a POST because it logs the slate as shown."""
        keys.check(bearer, inquiry.user)
        return JSONResponse(await batches.submit((inquiry.user, inquiry.n)))

    def record(report: messages.Report, bearer: Credentials, kind: Any, **details: Any) -> messages.Receipt:
        keys.check(bearer, report.user)
        return messages.Receipt(new=adviser.record(report.user, report.id, kind, report.item, **details))

    @api.post("/ratings")
    def add_rating(rating: messages.Rating, bearer: Credentials) -> messages.Receipt:
        """What she thought of an item. A later rating replaces an earlier one."""
        return record(rating, bearer, "rating", value=rating.rating)

    @api.post("/beliefs")
    def add_belief(belief: messages.Belief, bearer: Credentials) -> messages.Receipt:
        """What she expects of an item that she has not tried, and how sure she is."""
        return record(belief, bearer, "belief", value=belief.belief, certainty=belief.certainty)

    @api.post("/choices")
    def add_choice(choice: messages.Choice, bearer: Credentials) -> messages.Receipt:
        """An item that she took, from a slate or from elsewhere."""
        return record(choice, bearer, "choice", slate=choice.slate)

    @api.get("/events", response_model=list[messages.StoredEvent])
    def list_events(user: User, bearer: Credentials) -> Any:
        """Her stored events, oldest first."""
        keys.check(bearer, user)
        return JSONResponse([event._asdict() | adviser.title(event.item) for event in store.histories([user])[user]])

    @api.delete("/users")
    def delete_user(user: User, bearer: Credentials) -> messages.Deleted:
        """Deletes her events and slates. From then on she is served as a new user."""
        keys.check(bearer, user)
        return messages.Deleted(deleted=store.delete_user(user))

    @api.post("/model", response_model=messages.About)
    def swap_model(bearer: Credentials) -> Any:
        """Loads the model file again. Requests go on meanwhile, and a file that cannot be loaded changes nothing."""
        nonlocal adviser
        keys.check(bearer)
        try:
            adviser = ready_adviser(reload())
        except (InputError, OSError) as error:
            raise HTTPException(409, f"the earlier model stays in use: {error}") from error
        return about()

    # FastAPI's own documentation pages load scripts from elsewhere.
    app = FastAPI(title="exante", version=__version__, docs_url=None, redoc_url=None)
    app.include_router(api)
    app.get("/", include_in_schema=False)(lambda: FileResponse(PAGE / "index.html"))
    app.mount("/page", StaticFiles(directory=PAGE))
    app.add_middleware(Guard, keyed=api_key is not None)
    for kind in (InputError, RequestValidationError, sa.exc.OperationalError, sa.exc.TimeoutError):
        app.add_exception_handler(kind, _problem)
    return app


async def _problem(_: Request, error: Exception) -> JSONResponse:
    """One sentence. FastAPI's own answer repeats the input, and fails on that which JSON cannot hold, such as NaN."""
    if isinstance(error, RequestValidationError):
        causes = (f"{'.'.join(map(str, cause['loc']))}: {cause['msg']}" for cause in error.errors()[:5])
        status, detail = 422, "; ".join(causes)
    elif isinstance(error, InputError):
        status, detail = {NotFoundError: 404, ReusedIdError: 409}.get(type(error), 422), str(error)
    else:
        status, detail = 503, PROBLEMS[503]
    return JSONResponse({"detail": detail.encode(errors="replace").decode()}, status)
