"""What the simulation asks of a world whose users have lived before its first period."""

from typing import Any, Protocol

from exante.support.arrays import Bools, Floats, Ints


class Past(Protocol):
    """Some users' histories, and the habits that those have left. It lasts for one run, and follows their choices."""

    @property
    def tried(self) -> tuple[Ints, Ints]:
        """Users and items: what each took before."""

    def warmup(self) -> tuple[Ints, Ints, Floats]:
        """Users, items and ratings of the whole log. These users come first in the numbering, and the others after."""

    def for_view(self, knows: tuple[str, ...]) -> dict[str, Any]:
        """The fields of a recommender's view that only such a world fills."""

    def choose(self, worth: Floats, barred: Bools, noticed: Ints | None, luck: Floats) -> Ints:
        """Each one's next item, given her certainty equivalents and the recommended items that she has noticed."""

    def record(self, items: Ints, values: Floats) -> None: ...
