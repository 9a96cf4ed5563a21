"""`biodist.match` and `biodist.evaluate` are the workflow's own steps."""

from pathlib import Path

import dask
import numpy as np
import pytest
from studies import Computed, palm_study, write_palms

import biodist
from biodist.engine.storage.arrays import open_store, save_store
from biodist.steps.lazy import Workplace, workplace
from biodist.steps.normalise import normalise

METHODS = ["compcode-cohort", "lbp-wpca", "ilfoe-iris", "ltp-u-8-1-var", "lbp-u-8-1", "ltp-u-multi"]


@pytest.fixture(scope="module")
def done(tmp_path_factory):
    folder = tmp_path_factory.mktemp("match")
    study = palm_study([*METHODS, "ltp-u-8-1", "ltp-u-16-2"], top={"output": str(folder / "out")})
    study["datasets"]["palm"]["root"] = str(write_palms(folder / "palms"))
    return Computed(study)


def sides(cube):
    return [cube.sel(sample=[f"{n}/{visit}_{take}.png" for n in range(1, 7) for take in (1, 2)]) for visit in (2, 1)]


@pytest.mark.parametrize("lazy", [False, True])
@pytest.mark.parametrize("method", METHODS)
def test_equal_to_a_study(done, method, lazy):
    def cubes(name):
        return sides(done.cube(name).chunk(sample=5) if lazy else done.cube(name))

    if method == "ltp-u-multi":
        scores = biodist.match(*({n: cubes(n)[side] for n in ("ltp-u-8-1", "ltp-u-16-2")} for side in (0, 1)), method)
    else:
        scores = biodist.match(*cubes(method), method)
    assert bool(scores.chunks) == lazy
    assert scores.compute().equals(done.scores(method))
    assert biodist.evaluate(scores) == done.rates(method)


def test_nothing_is_computed_for_a_matcher_that_does_not_learn(done):
    cube = done.cube("compcode-cohort")
    probes, gallery = sides(cube.copy(data=cube.chunk(sample=5).data))
    with dask.config.set(scheduler=lambda *_, **__: pytest.fail("it computed")):
        assert biodist.match(probes, gallery, "compcode-cohort").shape == (12, 6)


def test_plain_vectors_and_matchers_by_name():
    probes, gallery = np.random.default_rng(0).normal(size=(2, 5, 7))
    expected = np.linalg.norm(probes[:, None] - gallery, axis=2)
    np.testing.assert_allclose(biodist.match(probes, gallery, "euclidean"), expected, rtol=1e-4)
    city_block = biodist.match(
        probes, gallery, lambda a, b, *, power=1: (abs(a[:, None] - b) ** power).sum((2, 3)), power=2
    )
    np.testing.assert_allclose(city_block, expected**2, rtol=1e-5)
    assert (biodist.match(gallery + 0.01, gallery, "svm").idxmin("user") == np.arange(5)).all()
    with pytest.raises(biodist.BiodistError, match="probe_identity"):
        biodist.evaluate(city_block)
    with pytest.raises(biodist.BiodistError, match="cube of each of: ltp-u-8-1, ltp-u-16-2"):
        biodist.match(probes, gallery, "ltp-u-multi")


def test_a_second_matcher_of_bits_is_one_function(palms):
    Path("bits.py").write_text(
        "import biodist, numpy\n@biodist.matcher(bits=True)\n"
        "def width(probes, gallery, *, bits=1):\n    return numpy.full((len(probes), len(gallery)), bits)\n"
    )
    own = {name: {"descriptor": name, "matcher": "bits.py:width"} for name in ("iriscode", "lbp")}
    assert (Computed(palm_study(["mine"], {"mine": own["iriscode"]})).scores("mine") == 2).all()
    with pytest.raises(biodist.BiodistError, match="go only with each other"):
        Computed(palm_study(["mine"], {"mine": own["lbp"]}))


def test_a_block_is_read_computed_and_written_by_one_task(done, tmp_path):
    """Otherwise blocks would travel between workers, and wait in their memory."""
    tasks = []

    def scheduler(graph, keys, **_):
        tasks.extend(task for task in dict(graph.__dask_graph__()).values() if hasattr(task, "func"))
        return dask.get(graph, keys)

    before = workplace.set(Workplace(scheduler))
    save_store(normalise(open_store(done.store(done.entry("lbp-u-8-1").scores[0]))), tmp_path / "saved.zarr")
    workplace.reset(before)
    assert len(tasks) == 1
    assert set(open_store(tmp_path / "saved.zarr")) == {"distance", "closed_set", "as_member"}
