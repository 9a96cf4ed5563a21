"""What each kind of part takes and returns.

A part is a plain function, in a file of its own name in the folder of its kind. Its keyword
arguments are its settings. Their annotations validate them, and the first line of its docstring
is what `biodist list` shows.

| Kind        | Function                                                                        |
|-------------|---------------------------------------------------------------------------------|
| region      | `(photo) -> Region`; raises `AcquisitionError`                                  |
| enhancement | `(image) -> image` of the same size                                             |
| degradation | `(image, level) -> image` of the same shape; the built-in ones share one file   |
| descriptor  | `(image) ->` an integer code image, a 1-D vector, `Codes` or `Features`         |
| selection   | `(enrolment) -> key (cell, kept)`, from one user's cube                         |
| projection  | `(enrolment, users) ->` a function from a cube to a cube                        |
| matcher     | `(probes, gallery) -> distances (probe, gallery)`                               |
| classifier  | `(enrolment, users) ->` a function from a cube to -ln P(user), `(probe, user)`  |

A cube is `(sample, cell, bin)`. `users` numbers the user of each enrolment image, from 0 and
without gaps. A photo is `(row, column)` or `(row, column, 3)`; photos and images are uint8, uint16
or float32. A part declares anything further with `@descriptor`, `@matcher` or `@classifier`.

A descriptor or a projection may instead be a class with `fit(samples, identities)` and `transform(samples)`,
whose `__init__` takes the settings. A descriptor's samples are a stack of images, and a projection's are
float64 `(sample, feature)`, as in scikit-learn.
"""

import inspect
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any, Literal, TypeVar

import numpy as np

Function = TypeVar("Function", bound=Callable[..., Any])
LEARNING_KINDS = ("descriptor", "projection")


@dataclass(frozen=True)
class Region:
    """The part of a photo that holds the trait."""

    pixels: np.ndarray
    """Of the photo's type and channels, and of a size that only the settings decide."""
    geometry: dict[str, float]
    """What was found, in the photo's pixels and in degrees, under the same keys for every photo."""
    confidence: float
    """From 0 to 1. Contact sheets show the lowest first."""
    outline: list[np.ndarray]
    """Lines to draw on the photo, each `(point, 2)` of rows and columns."""


@dataclass(frozen=True)
class Codes:
    """Code images, for biodist to count into one histogram per cell."""

    layers: list[np.ndarray]
    """Integer arrays of the image's shape. A cell holds their histograms one after another."""
    bins: int
    """The length of each layer's histogram."""
    table: np.ndarray | None = None
    """The bin of each code, as uint16. Without it a code is its own bin."""
    border: int = 0
    """Pixels this close to the image's edge do not vote, and their codes are not read."""
    finish: Callable[[np.ndarray], np.ndarray] | None = None
    """Applied to the cube of counts."""


@dataclass(frozen=True)
class Features:
    """Values that need no counting, already laid out as `(cell, bin)`."""

    values: np.ndarray


@dataclass(frozen=True)
class Pinned:
    """What decides a part's results, beside its code and the settings as they were written."""

    libraries: tuple[str, ...] = ()
    """Their versions enter the fingerprint, and every worker must have the same."""
    settings: dict[str, Any] = field(default_factory=dict)
    """These replace the written ones, as a commit does a branch. A `Path` stays out of the fingerprint."""


@dataclass(frozen=True)
class Needs:
    """What a part has declared about itself. The decorators below explain the fields."""

    colour: bool | Literal["optional"] | Callable[..., bool] = False
    stack: bool = False
    bits: int = 0
    threadsafe: bool = False
    check: Callable[..., None] | None = None
    compares_bits: bool | None = None
    masks: bool = False
    listed: Callable[..., np.ndarray] | None = None
    """A built-in matcher's `(probes, gallery, rows, columns) ->` those elements of its matrix, bit for bit."""
    classifies: bool = False
    joins: bool = False
    matcher: str | None = None
    pin: Callable[..., Pinned] | None = None
    shown: Callable[[np.ndarray], np.ndarray] | None = None
    gpu: bool | Callable[..., bool] = False
    learns: bool = False
    """Whether it has `fit` and `transform`."""


def _declaring(needs: Needs) -> Callable[[Function], Function]:
    def mark(function: Function) -> Function:
        function.needs = needs  # type: ignore[attr-defined]
        return function

    return mark


def descriptor(
    *,
    colour: bool | Literal["optional"] | Callable[..., bool] = False,
    stack: bool = False,
    bits: int = 0,
    threadsafe: bool = False,
    check: Callable[..., None] | None = None,
    matcher: str | None = None,
    pin: Callable[..., Pinned] | None = None,
    shown: Callable[[np.ndarray], np.ndarray] | None = None,
    gpu: bool | Callable[..., bool] = False,
) -> Callable[[Function], Function]:
    """Ask for more than one grey image. A descriptor that needs no more needs no decorator.

    Parameters
    ----------
    colour
        Receive images with a last axis of R, G and B. It may be a function of the settings.
        With "optional", grey images are not refused, and come without that axis.
    stack
        Receive several images at once, C-contiguous, and return results with that first axis too.
        The result for one image must not depend on the others.
    bits
        Return `Features` of uint8 `(row, column)` that hold so many code bits, for a matcher of bits.
    threadsafe
        Several threads may call it at once. Otherwise a process runs one user's function at a time.
    check
        Called with the settings before any work starts, to refuse ones that do not go together.
    matcher
        The matcher of a method that names none.
    pin
        Called with the settings when a study is planned, to say what else decides the results.
    shown
        From one image's bit codes to what `biodist explain` draws, if they are not laid out like the image.
    gpu
        On a cluster, run only on workers that offer a GPU. It may be a function of the settings.
    """
    return _declaring(Needs(colour, stack, bits, threadsafe, check, matcher=matcher, pin=pin, shown=shown, gpu=gpu))


def matcher(*, bits: bool = False, masks: bool = False, threadsafe: bool = False) -> Callable[[Function], Function]:
    """Declare what a pairwise matcher compares. One without this is given any features.

    Parameters
    ----------
    bits
        It compares bit codes and not quantities. Its setting `bits`, if it has one, is the descriptor's.
    masks
        It takes a third array, of the gallery's shape, that marks the bins to count. That is faster
        than being called for each user's key.
    threadsafe
        Several threads may call it at once.
    """
    return _declaring(Needs(threadsafe=threadsafe, compares_bits=bits, masks=masks))


def matcher_of_lists(listed: Callable[..., np.ndarray]) -> Callable[[Function], Function]:
    """Declare a built-in matcher of quantities that has a faster way for listed pairs, as in `Needs.listed`."""
    return _declaring(Needs(compares_bits=False, listed=listed))


def classifier(*, joins: bool = False, threadsafe: bool = False) -> Callable[[Function], Function]:
    """Declare a matcher that learns from all users' enrolment images.

    Parameters
    ----------
    joins
        It also takes a list of cubes in place of one, and so can fuse at feature level.
    threadsafe
        Several threads may call it, and the function that it returns, at once.
    """
    return _declaring(Needs(threadsafe=threadsafe, compares_bits=False, classifies=True, joins=joins))


def is_learner(part: Any) -> bool:
    """Whether it has both methods. A network that is simply called often has one of the two names."""
    return hasattr(part, "fit") and hasattr(part, "transform")


def needs_of(kind: str, function: Callable[..., Any]) -> Needs:
    """A function's declaration. The documented signature `(enrolment, users)` declares a classifier too."""
    if kind in LEARNING_KINDS and is_learner(function):
        declared = getattr(function, "needs", None)
        return replace(declared if isinstance(declared, Needs) else Needs(), stack=True, learns=True)
    if hasattr(function, "needs"):
        return function.needs
    return Needs(classifies=kind == "matcher" and list(inspect.signature(function).parameters)[:1] == ["enrolment"])
