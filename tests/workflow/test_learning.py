"""Classes with `fit` and `transform`, as descriptors and as projections."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
import xarray as xr
from PIL import Image
from sklearn.decomposition import PCA
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.metrics.pairwise import cosine_distances
from sklearn.pipeline import make_pipeline
from studies import CHECKOUT, Computed, palm_study, write_palms

import biodist
from biodist import BiodistError
from biodist.steps import fit

LDA = "sklearn.discriminant_analysis:LinearDiscriminantAnalysis"
TRAIN = {"train": 4, "enrol": 2, "probe": 2}
RECORDING = """
import json
import numpy as np

FITS = []

def log(method, images, *more):
    with open("calls.jsonl", "a") as file:
        sums = np.asarray(images).sum(axis=(1, 2)).tolist()
        print(json.dumps([method, sums, type(images).__module__, *more]), file=file)

class Net:
    def __init__(self, width: int = 6):
        self.width = width

    def fit(self, images, identities):
        FITS.append(1)
        log("fit", images, identities.tolist(), len(FITS))
        self.weights = np.random.default_rng().normal(size=(images[0].size, self.width)) * np.loadtxt("gain")

    def transform(self, images):
        log("transform", images)
        return images.reshape(len(images), -1) @ self.weights
"""


@pytest.fixture(autouse=True)
def palms(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_palms(tmp_path / "palms", identities=8, size=32)
    Path("mine.py").write_text(RECORDING)
    Path("gain").write_text("1")


def study(protocol=TRAIN, top=None, **method):
    return palm_study(
        ["mine"], {"mine": {"descriptor": "mine.py:Net", "matcher": "cosine"} | method}, top, protocol=protocol
    )


def calls(method):
    """Since the last time: the files that each call was given, and what else it logged."""
    names = {int(np.sum(Image.open(path))): path.relative_to("palms") for path in Path("palms").glob("*/*")}
    lines = map(json.loads, Path("calls.jsonl").read_text().splitlines())
    logged = [([names.get(total) for total in sums], *more) for called, sums, *more in lines if called == method]
    Path("calls.jsonl").write_text("")
    return logged


def stages(computed):
    return [job.stage for job in computed.built]


def test_each_fold_is_tested_by_a_fresh_fit_that_saw_none_of_its_subjects():
    computed = Computed(study({"folds": 2, "enrol": 2, "probe": 2}))
    tested = [{user.subject for user in trials.users} for trials in computed.run.plan.datasets["palm"].splits]
    fits = calls("fit")
    assert len(fits) == 2
    for (files, kind, identities, earlier), subjects in zip(fits, tested, strict=True):
        assert {file.parent.name for file in files} == set("12345678") - subjects
        assert (kind, identities, earlier) == ("numpy", np.repeat(range(4), 6).tolist(), 1)
    assert len(computed.cube("mine")) == 4 * (2 + 2)


def test_it_trains_again_only_when_the_class_or_its_inputs_change():
    Computed(study())
    calls("fit")
    assert stages(Computed(study())) == []
    assert stages(Computed(study(matcher="euclidean"))) == ["score", "evaluate"]
    assert stages(Computed(study(TRAIN | {"probe": 3}))) == ["describe", "score", "evaluate"]
    assert not calls("fit")
    Path("gain").write_text("2")
    assert stages(Computed(study())) == ["fit", "describe", "score", "evaluate"]
    Path("mine.py").write_text(RECORDING.replace("@ self.weights", "@ self.weights + 1"))
    Computed(study())
    Computed(study(), force=["mine"])
    assert len(calls("fit")) == 3


def test_settings_are_validated_and_swept_in_worker_processes():
    computed = Computed(study(top={"scheduler": "processes"}, descriptor={"name": "mine.py:Net", "width": [2, 3]}))
    assert [computed.cube(f"mine[width={width}]").shape[2] for width in (2, 3)] == [2, 3]
    with pytest.raises(BiodistError, match="no setting 'widht'"):
        Computed(study(descriptor={"name": "mine.py:Net", "widht": 2}))


def test_another_dataset_trains_and_may_be_lazy(monkeypatch):
    monkeypatch.setattr(fit, "MOST_EAGER_IMAGE_BYTES", 1000)
    Path("others").mkdir()
    for subject in "123":
        shutil.move(f"palms/{subject}", "others")
    for path in Path("others").glob("*/*"):
        Image.merge("RGB", [image := Image.open(path), image.rotate(90), image]).save(path)
    crossed = study(TRAIN | {"train": "others"}, project={"name": "sklearn.decomposition:PCA", "n_components": 3})
    crossed["datasets"]["others"] = {"root": "others", "pattern": crossed["datasets"]["palm"]["pattern"]}
    assert Computed(crossed).scores("mine").shape == (10, 5)
    ((files, kind, identities, _),) = calls("fit")
    assert (files, kind, identities) == ([None] * 18, "dask.array.core", np.repeat(range(3), 6).tolist())


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("def transform", "def apply", "needs both `fit` and a `transform`"),
        ("self.weights", "Net.weights", "Keep all that it learns in `self`"),
        ("@ self.weights", "@ self.weights * len(FITS)", "other results when it is loaded"),
        ("return images.", "return (images - images.mean(axis=0)).", "depends on the other samples"),
        ("FITS.append(1)", "self.file = (n for n in FITS)", "cannot be stored"),
        ("FITS.append(1)", "1 / 0", r'mine\.py", line \d+, in fit'),
    ],
)
def test_faulty_classes_are_refused(old, new, words):
    Path("mine.py").write_text(RECORDING.replace(old, new))
    with pytest.raises(BiodistError, match=words):
        Computed(study())


def test_a_callable_object_with_one_of_the_two_names_is_still_a_function():
    Path("mine.py").write_text("class Net:\n    transform = None\n    __call__ = lambda self, x: sum(x)\nnet = Net()")
    assert biodist.describe(np.ones((1, 4, 5)), {"descriptor": "mine.py:net"}).values.tolist() == [[[4] * 5]]


def test_a_list_is_a_tuple_where_scikit_learn_wants_one():
    method = {"project": {"name": "sklearn.preprocessing:MinMaxScaler", "feature_range": [0, 4]}}
    assert biodist.match([[1]], [[0], [2]], method | {"matcher": "euclidean"}).values.tolist() == [[2, 2]]


def test_a_descriptor_that_learns_needs_a_training_set():
    with pytest.raises(BiodistError, match=r"`train`.*`folds`"):
        Computed(study({"enrol": 2, "probe": 2}))


def test_lda_gives_the_error_rate_of_scikit_learn(monkeypatch):
    monkeypatch.setattr(fit, "MOST_PROJECTION_BYTES", 1000)  # Above this, functions learn from fewer users.
    method = study(descriptor={"name": "lbp", "mapping": "riu"}, project=LDA)
    computed = Computed(method)
    cube = computed.cube("mine")
    rows = cube.values.reshape(8, 2, 3, -1).astype(float)
    lda = LinearDiscriminantAnalysis().fit(rows[:4].reshape(24, -1), np.repeat(range(4), 6))
    gallery, probes = (lda.transform(rows[4:, visit, :2].reshape(8, -1)) for visit in (0, 1))
    distances, genuine = (
        cosine_distances(probes, gallery).reshape(8, 4, 2).min(axis=2),
        np.eye(4, dtype=bool).repeat(2, 0),
    )
    np.testing.assert_allclose(computed.scores("mine"), distances, atol=1e-5)
    assert computed.rates("mine").eer == pytest.approx(biodist.eer(distances[genuine], distances[~genuine]))
    monkeypatch.setattr("distributed.system.MEMORY_LIMIT", 1000)
    with pytest.raises(BiodistError, match="train on fewer identities"):
        Computed(method, force=["mine"])


def test_without_a_training_set_a_transformer_is_cross_fitted():
    forest = {"name": "sklearn.ensemble:RandomTreesEmbedding", "n_estimators": 3}  # Unseeded, with sparse results.
    method = study({"enrol": 2, "probe": 2}, descriptor="lbp", project=forest)
    assert stages(Computed(method)).count("fit") == 6
    assert stages(Computed(method)) == []


@pytest.mark.checkout
def test_the_example_network_trains():
    pytest.importorskip("torch")
    network = {"name": f"{CHECKOUT}/examples/angular_margin.py:AngularMargin", "steps": 3, "dimensions": 8}
    method = study(descriptor=network)
    assert Computed(method).cube("mine").shape == (16, 1, 8)
    assert stages(Computed(method)) == []


def test_the_functions_on_arrays_learn_as_a_study_does():
    computed = Computed(
        palm_study(["mine"], {"mine": {"like": "bsif", "project": "pca-lda", "matcher": "cosine"}}, protocol=TRAIN)
    )
    images = np.array([Image.open(path) for path in sorted(Path("palms").glob("*/*"))])
    images = xr.DataArray(images, {"identity": ("sample", np.repeat(range(8), 6))}, ("sample", "row", "column"))
    tested = np.arange(24, 48).reshape(4, 2, 3)[..., :2]
    cube = biodist.describe(images.drop_vars("identity"), "bsif", training=images[:24]).assign_coords(images.coords)
    sides = cube[tested[:, 1].ravel()], cube[tested[:, 0].ravel()]
    scores = biodist.match(*sides, {"project": "pca-lda", "matcher": "cosine"}, training=cube[:24])
    np.testing.assert_allclose(scores, computed.scores("mine"), atol=1e-5)

    pipeline = make_pipeline(PCA(5, svd_solver="full"), LinearDiscriminantAnalysis())
    ours = {"project": {"name": "pca-lda", "components": 5}, "matcher": "cosine"}
    scores = [biodist.match(*sides, method, training=cube[:24]) for method in (ours, ours | {"project": pipeline})]
    np.testing.assert_allclose(*scores, rtol=1e-4, atol=1e-5)
    for words, arguments in {"Give `training=`": {}, "tested too": {"training": images[:25]}}.items():
        with pytest.raises(BiodistError, match=words):
            biodist.describe(images[24:], "bsif", **arguments)
