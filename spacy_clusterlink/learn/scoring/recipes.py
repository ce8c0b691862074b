"""The recipes, under the names that a config gives them."""

from spacy.util import registry

from ...errors import ClusterlinkError
from .exhaustive import Exhaustive
from .recipe import Recipe
from .screened import Screened

SCREENED = Screened.name


@registry.misc(Screened.name)
def screened(certain: float = 0.9, top: int = 4) -> Recipe:
    if not 0 <= certain <= 1 or top < 1:
        raise ClusterlinkError(
            f"The recipe got certain {certain} and top {top}. Give a probability, and a count from 1."
        )
    return Screened(certain=certain, top=top)


@registry.misc(Exhaustive.name)
def exhaustive(margin: float = 0.7, negatives: int = 12, neighbours: int = 200) -> Recipe:
    if min(negatives, neighbours) < 1 or margin <= 0:
        raise ClusterlinkError("The recipe's margin, negatives or neighbours is 0 or less. Make all three positive.")
    return Exhaustive(margin=margin, negatives=negatives, neighbours=neighbours)
