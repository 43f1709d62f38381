"""The bodies of requests and answers, from which the OpenAPI document is made."""

from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field, StringConstraints

MAX_LIST = 50

# Readers of logs trim spaces, so an id that began or ended in one would come back as another.
_EDGE, _INNER = r"[^\s\x00-\x1f\x7f]", r"[^\x00-\x1f\x7f]"
Id = Annotated[str, StringConstraints(min_length=1, max_length=200, pattern=f"^{_EDGE}({_INNER}*{_EDGE})?$")]
Item = Annotated[str, Field(description="An item of the model's catalogue. Ids are text.")]
Calibrated = Annotated[bool, Field(description="Whether stated beliefs have calibrated the belief model.")]
OnScale = Annotated[float, Field(allow_inf_nan=False, description="Within the scale that `/api/about` gives.")]


class Request(BaseModel):
    model_config = ConfigDict(strict=True, extra="forbid")


class Visit(Request):
    user: Id | None = Field(None, description="Leave out for a new user. Naming one needs the API key.")


class Inquiry(Request):
    user: Id
    n: int = Field(10, ge=1, le=MAX_LIST, description="The length of each list.")


class Report(Request):
    id: Id = Field(description="Your own name for this event, such as a UUID. A retry with the same id counts once.")
    user: Id
    item: Item


class Rating(Report):
    rating: OnScale


class Belief(Report):
    belief: OnScale
    certainty: int = Field(ge=1, le=5, description="From 1, a guess, to 5, sure.")


class Choice(Report):
    slate: Id | None = Field(None, description="The slate that she had before her. The default is her latest.")


class Problem(BaseModel):
    detail: str


class Receipt(BaseModel):
    new: bool = Field(description="False for a retry of an event that was stored before.")


class Visitor(BaseModel):
    user: str
    token: str = Field(description="A bearer token that opens this user's data and no other.")


class Scale(BaseModel):
    low: float
    high: float
    step: float | None


class About(BaseModel):
    items: int
    scale: Scale | None = Field(description="Null for a model fitted without ratings.")
    calibrated: Calibrated


class Title(BaseModel):
    item: str
    title: str | None


class Recommendation(Title):
    rating: float | None = Field(description="Her predicted rating; `low` and `high` are its 90% interval.")
    low: float | None
    high: float | None
    belief: float | None = Field(description="What she herself expects.")
    anyway: float = Field(description="The chance that she takes it with no recommendation.")
    gain: float | None
    reason: str


class Recommendations(BaseModel):
    slate: str = Field(description="The id under which these lists were logged. Send it with her choice.")
    calibrated: Calibrated
    worth_knowing: list[Recommendation] = Field(description="By gain.")
    find_anyway: list[Recommendation] = Field(description="By the chance that she takes it unaided.")
    warnings: list[Recommendation] = Field(description="Likely to be taken, and overrated.")
    questions: list[Title] = Field(description="Ask what she expects of these. No prediction comes with them.")


class StoredEvent(Title):
    id: str
    kind: Literal["rating", "belief", "choice"]
    value: float | None
    certainty: int | None
    slate: str | None
    time: float = Field(description="Seconds since 1970.")


class Deleted(BaseModel):
    deleted: int = Field(description="Events and slates.")
