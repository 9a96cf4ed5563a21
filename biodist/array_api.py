"""The workflow's steps as functions on arrays, eager or lazy."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import xarray as xr
from dask.delayed import Delayed

from biodist import variables as v
from biodist.engine.planning.jobs import Job
from biodist.engine.planning.scoring_jobs import scores_job
from biodist.engine.planning.source import Source, scenarios
from biodist.errors import BiodistError
from biodist.measures.rates import Rates
from biodist.methods.contracts import is_learner, needs_of
from biodist.methods.matchers.chi2 import chi2 as chi2_of_arrays
from biodist.methods.part import Part
from biodist.steps import describe as describing
from biodist.steps import evaluate as evaluating
from biodist.steps.along_pairs import from_pairs
from biodist.steps.enhance import enhance
from biodist.steps.fit import fit
from biodist.steps.given_arrays import by_sample, comparable, concatenated, trainees_in, trials_between
from biodist.steps.lazy import Blocks, compute, map_blocks
from biodist.steps.roles import gallery_of
from biodist.steps.views import as_array, as_dataset
from biodist.study.given import GivenMethod, given_method
from biodist.study.models import parse_evaluation
from biodist.study.resolving import Fusion, Pipeline, Variant


def describe(
    images: Any, method: GivenMethod, *, training: xr.DataArray | None = None, **settings: Any
) -> xr.DataArray:
    """The cube of a method's descriptor, after its enhancements.

    Parameters
    ----------
    images
        `(sample, row, column)`, with a last axis of 3 for colour: an array, a dask array or a
        DataArray, whose coordinates along the first axis are kept. Lazy input gives a lazy cube.
    method
        A built-in method's name, a method as a study would define it, or a descriptor function. Or a class with
        `fit` and `transform`, or an instance of one, which without `training` is taken to be fitted already.
    training
        Other people's images with the coordinate `identity`, for a descriptor that learns. It learns at once.
    settings
        Changes to the descriptor's settings, or to `cells`, `blocks` or `bins`.

    Returns
    -------
    A `(sample, cell, bin)` DataArray. Cells run along the rows from the top left.

    Examples
    --------
    >>> describe(np.zeros((2, 128, 128), np.uint8), "lbp-u-8-1").shape
    (2, 32, 59)
    """
    if training is None and is_learner(method) and not isinstance(method, type):
        method = _as_function(method)
    variant = given_method("descriptor", method, settings)
    if isinstance(variant.steps, Fusion):
        names = ", ".join(component.name for component in variant.steps.components)
        raise BiodistError(f"'{variant.name}' fuses scores and has no cube. Describe its components: {names}.")
    assert isinstance(variant.steps, Pipeline)
    if isinstance(description := variant.steps.source, Path):
        raise BiodistError("Give a method with a descriptor.")
    if description.descriptor.needs.learns == (training is None):
        raise BiodistError(
            f"The descriptor {description.descriptor.name} learns. Give `training=`, other people's images with the "
            "coordinate identity, or pass an instance that is fitted."
            if training is None
            else f"The descriptor {description.descriptor.name} learns nothing. Give `training=` to `match` instead."
        )
    images, model = _prepared(images, variant.steps.enhance, description.in_colour), None
    if training is not None:
        training = _prepared(training, variant.steps.enhance, description.in_colour)
        trainees = trainees_in(training, 0, images)
        labelled = training.assign_coords({v.SAMPLE: np.arange(len(training)).astype(str).astype(object)})
        (model,) = compute(fit([gallery_of(labelled, trainees)], description.descriptor))
    return describing.describe(images, description, compact=False, model=model)


def _as_function(instance: Any) -> Any:
    """The `transform` of a fitted instance, as a descriptor of stacks."""
    function: Any = partial(instance.transform)
    function.__name__, function.needs = type(instance).__name__, replace(needs_of("descriptor", instance), learns=False)
    return function


def _prepared(images: Any, enhancements: Sequence[Part], in_colour: bool) -> xr.DataArray:
    images = by_sample(images, "The images")
    is_stack = images.ndim > 2 and images.shape[2] != 3 and images.shape[3:] in ((), (3,))
    if not is_stack or not images.size or images.dtype.kind not in "buif":
        raise BiodistError(
            f"Images are numbers of shape (sample, row, column) or (sample, row, column, 3), not {images.dtype} "
            f"of shape {images.shape}. For one image, pass image[None]."
        )
    return enhance(images, enhancements, in_colour) if enhancements else images


def chi2(probes: Any, gallery: Any) -> xr.DataArray:
    """Σ (a − b)²/(a + b) over all cells and bins, with 0/0 = 0, for every pair.

    Parameters
    ----------
    probes, gallery
        Cubes or any other arrays with samples first, eager or dask-backed, with no negative value.

    Returns
    -------
    A float32 `(probe, gallery)` DataArray, lazy if either input is. It is within 1e-4 of the exact
    value, and has the same bits whatever the chunking.

    Examples
    --------
    >>> round(chi2([[1, 0]], [[0.5, 0.5]]).item(), 4)
    0.6667
    """
    sides = dict(zip((v.PROBE, "gallery"), comparable(probes, gallery), strict=True))
    sizes = [cube.chunks[0] if cube.chunks else (len(cube),) for cube in sides.values()]
    blocks = map(Blocks.cut, sides.values(), sizes, (0, 1))
    like = {v.DISTANCE: np.empty((0, 0), np.float32)}
    distances = map_blocks(lambda *cubes: {v.DISTANCE: chi2_of_arrays(*cubes)}, sizes, like, *blocks)
    labels = {
        role if name == v.SAMPLE else f"{role}_{name}": (role, label.values)
        for role, cube in sides.items()
        for name, label in cube.coords.items()
    }
    return xr.DataArray(distances[v.DISTANCE], labels, list(sides), v.DISTANCE)


def match(probes: Any, gallery: Any, method: GivenMethod, *, training: Any = None, **settings: Any) -> xr.DataArray:
    """The distance of every probe to every user, as a study would score them.

    Parameters
    ----------
    probes, gallery
        Cubes, or vectors with samples first. The gallery's samples form users by their coordinate
        `identity`; without it each is a user. For a fusion, give a dict from each component to its cube.
    method
        A built-in method's or matcher's name, a method as a study would define it, or a matcher function.
        All of it that follows the descriptor is applied. Bins are cut by the claimed user's key.
        Its `project` may be a scikit-learn transformer itself, of which a copy is fitted.
    training
        A cube of other people with the coordinate `identity`, or a dict of them. Projections learn from that alone.
    settings
        Changes to the matcher's settings, or to `templates` or `normalise`.

    Returns
    -------
    A float32 `(probe, user)` DataArray, lazy if a cube is; whatever learns does so at once, from the gallery.
    Where the probes have an `identity` too, every impostor is a stranger to what was learnt. The scores
    of the one system that enrolled everyone are then the coordinate `closed_set`, if they differ.

    Examples
    --------
    >>> match([[1, 0]], [[1, 0], [0, 1]], "cosine").values
    array([[0., 1.]], dtype=float32)
    """
    variant = given_method("matcher", method, settings)
    pairs = {
        name: comparable(*(_component(side, name, variant) for side in (probes, gallery))) for name in _leaves(variant)
    }
    probes, gallery = next(iter(pairs.values()))
    if any(tuple(map(len, pair)) != (len(probes), len(gallery)) for pair in pairs.values()):
        raise BiodistError("The components' cubes differ in length. Describe the same images for each.")
    trials, trained = trials_between(probes, gallery), dict[str, list[xr.DataArray]]()
    if training is not None:
        trained = {name: [comparable(_component(training, name, variant), pairs[name][1])[0]] for name in pairs}
        trainees = trainees_in(next(iter(trained.values()))[0], len(gallery) + len(probes), probes, gallery)
        trials = replace(trials, training=trainees)
    cubes = {name: concatenated(name, *pair[::-1], *trained.get(name, ())) for name, pair in pairs.items()}
    source = Source(cubes, variant, trials)
    job = scores_job(source, scenarios([variant])[0])
    scores = as_array(job.step(**job.opened(partial(_computed, products={}))))
    unlabelled = [] if v.IDENTITY in probes.coords else [v.PROBE_IDENTITY, v.PROBE_SUBJECT]
    users = gallery[v.IDENTITY if v.IDENTITY in gallery.coords else v.SAMPLE].values
    firsts = [int(user.samples[0]) for user in trials.users]
    return scores.drop_vars(unlabelled).assign_coords({v.PROBE: probes[v.SAMPLE].values, v.USER: users[firsts]})


def evaluate(
    scores: xr.DataArray | Sequence[xr.DataArray],
    development: xr.DataArray | Sequence[xr.DataArray] = (),
    **settings: Any,
) -> Rates:
    """Every measure that a study reports, with its interval.

    Parameters
    ----------
    scores
        `(probe, user)` distances with the coordinates `probe_identity` and `user_identity`, as `match` and
        `Results.scores` give them, or the same along `pair`; or a list of them for several splits of the
        same people.
    development
        The same for other people. Their EER threshold is applied.
    settings
        Those of a study's `evaluation` section.

    Returns
    -------
    A record whose fields, such as `eer`, `eer_low`, `rank1` and `curve`, hold rates as fractions.
    """
    splits, developing = (
        [
            from_pairs(split) if getattr(split, "dims", ()) == (v.PAIR,) else as_dataset(split)
            for split in ([side] if isinstance(side, xr.DataArray | np.ndarray) else side)
        ]
        for side in (scores, development)
    )
    return evaluating.evaluate(splits, parse_evaluation(settings), developing)


def _leaves(method: Variant) -> list[str]:
    if isinstance(method.steps, Fusion):
        return [name for component in method.steps.components for name in _leaves(component)]
    return [method.name]


def _component(cubes: Any, name: str, method: Variant) -> Any:
    if not isinstance(method.steps, Fusion):
        return cubes
    if not isinstance(cubes, Mapping) or name not in cubes:
        raise BiodistError(f"It is a fusion. Give a dict with the cube of each of: {', '.join(_leaves(method))}.")
    return cubes[name]


def _computed(job: Job, products: dict[str, Any]) -> Any:
    """What the workflow would store for the job, made in memory."""
    if job.name not in products:
        product = job.step(**job.opened(lambda needed: _computed(needed, products)))
        products[job.name] = compute(product)[0] if isinstance(product, Delayed) else product
    return products[job.name]
