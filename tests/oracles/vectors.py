"""Whitened PCA and the distances between real vectors, in plain float64 NumPy."""

import numpy as np


def _flat(cube):
    return cube.reshape(len(cube), -1).astype(float)


def euclidean(probes, gallery):
    rows = _flat(gallery)
    return np.array([np.linalg.norm(rows - probe, axis=1) for probe in _flat(probes)])


def cosine(probes, gallery):
    left, right = (rows / np.linalg.norm(rows, axis=1, keepdims=True) for rows in map(_flat, (probes, gallery)))
    return euclidean(left, right) ** 2 / 2


def wpca(enrolment, components=1000, regularisation=0.1, root=True):
    def vectors(cube):
        rows = _flat(cube)
        return np.sign(rows) * np.sqrt(abs(rows)) if root else rows

    mean = vectors(enrolment).mean(axis=0)
    _, singular, axes = np.linalg.svd(vectors(enrolment) - mean, full_matrices=False)
    variances = singular[singular > 1e-5 * singular[0]][:components] ** 2 / (len(enrolment) - 1)
    basis = axes[: len(variances)].T / np.sqrt(variances + regularisation * variances.mean())
    return lambda cube: ((vectors(cube) - mean) @ basis)[:, None]
