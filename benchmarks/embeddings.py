"""Embeddings and bit codes: the matchers beside NumPy, faiss and SimSIMD, and studies from a file to the report."""

import itertools
from functools import partial

import faiss
import numpy as np
import simsimd
import yaml
from timing import (
    INTERFACES,
    Row,
    best,
    disk_mib,
    python,
    run_study,
    study_of_files,
    through_each,
    twelve_thousand,
    write_study,
)

import biodist

_SCRIPT = """import numpy as np
from sklearn.metrics import roc_curve
file = np.load("embeddings.npz")
x, people = file["features"], np.unique([name.split("/")[0] for name in file["names"]], return_inverse=True)[1]
x /= np.linalg.norm(x, axis=1, keepdims=True)
fmr, tmr, _ = roc_curve((people[1::2, None] == people[::2]).ravel(), (x[1::2] @ x[::2].T).ravel())
print(fmr[abs(1 - tmr - fmr).argmin()])
"""


def _embeddings(people, takes, size=512, noise=2):
    """Float32 `(person, take, value)`, of which two takes have a cosine of about 1 / (1 + noise²)."""
    random = np.random.default_rng(0)
    return (random.normal(size=(people, 1, size)) + noise * random.normal(size=(people, takes, size))).astype("f4")


def _units(vectors):
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)


def _numpy_euclidean(probes, gallery):
    squares = (probes**2).sum(1)[:, None] + (gallery**2).sum(1) - 2 * probes @ gallery.T
    return np.sqrt(np.maximum(squares, 0, out=squares), out=squares)


def _faiss_cosine(probes, gallery):
    return 1 - faiss.pairwise_distances(_units(probes), _units(gallery), faiss.METRIC_INNER_PRODUCT)


PEERS = {
    "cosine": {"NumPy": lambda a, b: 1 - _units(a) @ _units(b).T, "faiss": _faiss_cosine},
    "euclidean": {"NumPy": _numpy_euclidean, "faiss": lambda a, b: np.sqrt(faiss.pairwise_distances(a, b))},
}


def matchers():
    faiss.omp_set_num_threads(1)
    probes, gallery = _embeddings(4000, 2, noise=1).transpose(1, 0, 2).copy()
    for matcher, peers in PEERS.items():
        distances, ours = best(lambda: biodist.match(probes, gallery, matcher).values)
        for name, peer in peers.items():
            expected, theirs = best(lambda: peer(probes, gallery))
            np.testing.assert_allclose(distances, expected, rtol=1e-4)
            work = f"`{matcher}`, 4,000 × 4,000 × 512"
            yield Row(work, f"{ours * 1000:.0f} ms", f"{name}, {theirs * 1000:.0f}", theirs / ours, 1)

    bits = np.random.default_rng(0).integers(0, 2, (2, 4000, 32, 32, 3), np.uint8)
    codes, packed = bits @ np.uint8([1, 2, 4]), np.packbits(bits.reshape(2, 4000, -1), axis=2)
    distances, ours = best(lambda: biodist.match(*codes, "hamming", shifts=(0, 0)).values)
    differing, theirs = best(lambda: simsimd.cdist(*packed, metric="hamming", dtype="bin8", threads=1), 2)
    np.testing.assert_allclose(distances, np.asarray(differing) / 3072, rtol=1e-6)
    work = "`hamming` without shifts, 4,000 × 4,000 × 3,072 bits"
    yield Row(work, f"{ours * 1000:.0f} ms", f"SimSIMD, {theirs * 1000:.0f}", theirs / ours, 2)


def file_to_report(folder):
    """One enrolled embedding and one probe for each person."""
    dataset = {"pattern": "{subject}/{sample}.jpg", "protocol": {"enrol": 1, "probe": 1}}
    for people, target in ((1000, None), (10_000, 5)):
        (inputs := folder / f"embeddings-{people}").mkdir()
        names = [f"{person}/{take}.jpg" for person in range(people) for take in (0, 1)]
        np.savez(inputs / "embeddings.npz", names=names, features=_embeddings(people, 2).reshape(len(names), -1))
        study = partial(study_of_files, inputs, dataset, {"net": {"features": "embeddings.npz"}})
        _, memory = run_study(study()[0].parent, "study.yaml")  # The first also compiles.
        ours, (theirs, their_memory, eer) = through_each(study), python(inputs, "-c", _SCRIPT)
        for output in ours.outputs:
            np.testing.assert_allclose(biodist.open_results(output).metrics["eer"], float(eer), atol=2 / people)
        yield ours.beside(f"{people:,} × {people:,} embeddings of 512, file to report", "a script", theirs, target)
    yield Row("Its memory", "", f"the script, {their_memory:.1f}", memory, 1, True, " GiB")


def write_pairs(path, people, count, seed):
    """Among people with two visits of ten images. Half are genuine."""
    random = np.random.default_rng(seed)
    users, (first, second) = random.integers(people, size=count), random.integers(10, size=(2, count))
    probes = (users + np.arange(count) % 2 * random.integers(1, people, size=count)) % people
    lines = (f"{u}/0_{a}.bmp {p}/1_{b}.bmp" for u, a, p, b in zip(users, first, probes, second, strict=True))
    path.write_text("\n".join(lines))
    return path


def listed_pairs(folder):
    """Two LBPs and their sum. The images and cubes are made beforehand, as all protocols share them."""
    own = {"sum": {"fuse": ["lbp-u-8-1", "lbp-u-16-2"]}}
    path, output = write_study(folder, twelve_thousand(folder), None, None, [*own["sum"]["fuse"], "sum"], own=own)
    study, seeds = yaml.safe_load(path.read_text()), itertools.count()

    def with_pairs(count):
        pairs = str(write_pairs(folder / "pairs.txt", 600, count, next(seeds))) if count else "all"
        study["datasets"]["palm"]["protocol"] = {"pairs": pairs}
        path.write_text(yaml.safe_dump(study))
        return path, output

    def scores():
        return biodist.open_results(output).scores("palm", "lbp-u-8-1")

    run_study(folder, with_pairs(100)[0])
    costs = {}
    for count in (6000, 60_000):
        before = disk_mib(output)
        costs[count] = through_each(partial(with_pairs, count)), (disk_mib(output) - before) / len(INTERFACES)
    listed, before = scores()[:200].load(), disk_mib(output)
    (all_seconds, _), all_disk = run_study(folder, with_pairs(None)[0]), disk_mib(output) - before
    whole = scores().sel(probe=listed["probe"]).load().sel(user=listed["user"])
    counted = np.isfinite(listed.values) & np.isfinite(whole.values)
    assert counted.any() and np.array_equal(listed.values[counted], whole.values[counted])
    for count, (ours, disk) in costs.items():
        work = f"{count:,} listed pairs among 12,000 described images, two LBPs and their sum"
        yield ours.beside(work, "all pairs", all_seconds)
        yield Row("The disk that it adds", f"{disk:.1f} MiB", f"all pairs, {all_disk:,.0f}", all_disk / disk)
