"""What a researcher would write for each feature, with scikit-image and scikit-learn. Each prints only the EER.

python benchmarks/plain_scripts.py FUNCTION ROOT PEOPLE
"""

import sys
from pathlib import Path

import numpy as np
from PIL import Image
from skimage.feature import local_binary_pattern
from sklearn.metrics import roc_curve
from sklearn.metrics.pairwise import additive_chi2_kernel, cosine_distances

TAKES = 5


def _eer(genuine, distances):
    fmr, accepted, _ = roc_curve(genuine.ravel(), -distances.ravel())
    return np.interp(1, fmr + accepted, fmr)


def _images(root, people):
    names = [f"{person}/{visit}_{take}.png" for person in range(people) for visit in (0, 1) for take in range(TAKES)]
    return np.array([Image.open(root / name) for name in names]).reshape(people, 2 * TAKES, 128, 128)


def _cube(images, points=8, radius=1):
    bins, cells = points * (points - 1) + 3, np.add.outer(np.arange(128) // 16 * 4, np.arange(128) // 32)
    inner = np.s_[radius:-radius, radius:-radius]
    codes = (local_binary_pattern(image, points, radius, "nri_uniform") for image in images.reshape(-1, 128, 128))
    counts = [np.bincount((cells * bins + code.astype(int))[inner].ravel(), minlength=32 * bins) for code in codes]
    return np.array(counts, np.float32).reshape(*images.shape[:2], -1)


def _chi2(probes, gallery):
    return -additive_chi2_kernel(probes, gallery)


def _trials(cube, distance=_chi2, enrolled=0):
    """One of each person's images is enrolled, and the second visit probes."""
    probes, gallery = cube[:, -TAKES:].reshape(-1, cube.shape[2]), np.ascontiguousarray(cube[:, enrolled])
    return np.eye(len(cube), dtype=bool).repeat(TAKES, axis=0), distance(probes, gallery)


def all_pairs(images):
    flat, owners = _cube(images).reshape(len(images) * 2 * TAKES, -1), np.arange(len(images)).repeat(2 * TAKES)
    lower = np.tri(len(flat), k=-1, dtype=bool)
    return _eer((owners[:, None] == owners)[lower], _chi2(flat, flat)[lower])


def lda(images):
    from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

    cube, half = _cube(images), len(images) // 2
    training = cube[:half].reshape(half * 2 * TAKES, -1), np.arange(half).repeat(2 * TAKES)
    model = LinearDiscriminantAnalysis().fit(*training)
    return _eer(*_trials(cube[half:], lambda *sides: cosine_distances(*map(model.transform, sides))))


def hog(images):
    from skimage import feature

    vectors = [feature.hog(image, cells_per_block=(2, 2)) for image in images.reshape(-1, 128, 128)]
    return _eer(*_trials(np.reshape(vectors, (*images.shape[:2], -1)), cosine_distances))


def logistic(images):
    from sklearn.linear_model import LogisticRegression
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import StandardScaler

    cubes, eers = [_cube(images, *ring) for ring in ((8, 1), (16, 2))], []
    for fold in range(5):
        is_tested = np.arange(len(images)) % 5 == fold
        (known, training), (genuine, tested) = (
            (trials[0][0].ravel(), np.column_stack([distances.ravel() for _, distances in trials]))
            for trials in ([_trials(cube[group]) for cube in cubes] for group in (~is_tested, is_tested))
        )
        model = make_pipeline(StandardScaler(), LogisticRegression(class_weight="balanced")).fit(training, known)
        eers.append(_eer(genuine, -model.decision_function(tested)))
    return np.mean(eers)


def enrol_sweep(images):
    cube = _cube(images)
    genuine, distances = zip(*(_trials(cube, enrolled=take) for take in range(3)), strict=True)
    return [_eer(genuine[0], np.min(distances[:count], axis=0)) for count in (3, 2, 1)][-1]


def degraded(images):
    from scipy import ndimage

    cube, probes = _cube(images), images[:, TAKES:]
    turned = (ndimage.rotate(probes, degrees, (2, 3), False, order=1, mode="reflect") for degrees in (5, 10))
    for spoilt in (*turned, ndimage.gaussian_filter(probes, 1, axes=(2, 3))):
        _eer(*_trials(np.hstack([cube[:, :1], _cube(spoilt)])))
    return _eer(*_trials(cube))


def groups_and_quality(images):
    from scipy.ndimage import laplace

    genuine, distances = _trials(_cube(images))
    order = np.argsort([laplace(image.astype(float)).var() for image in images[:, TAKES:].reshape(-1, 128, 128)])
    for rows in (order[len(order) * tenths // 10 :] for tenths in range(1, 6)):
        _eer(genuine[rows], distances[rows])
    for sex in (0, 1):
        within = np.ix_(np.arange(len(genuine)) // TAKES % 2 == sex, np.arange(len(images)) % 2 == sex)
        _eer(genuine[within], distances[within])
    return _eer(genuine, distances)


def s_norm(images):
    cube = _cube(images)
    (genuine, distances), gallery = _trials(cube), np.ascontiguousarray(cube[:, 0])
    cohort = np.where(np.eye(len(cube), dtype=bool), np.nan, _chi2(gallery, gallery))
    by_probe = (distances - distances.mean(1, keepdims=True)) / distances.std(1, keepdims=True)
    return _eer(genuine, by_probe + (distances - np.nanmean(cohort, 0)) / np.nanstd(cohort, 0))


if __name__ == "__main__":
    print(globals()[sys.argv[1]](_images(Path(sys.argv[2]), int(sys.argv[3]))))
