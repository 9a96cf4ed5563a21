"""Features computed elsewhere into a cube."""

from pathlib import Path

import numpy as np

from biodist.datasets.embeddings import load_features
from biodist.datasets.photos import Photos
from biodist.stages.stage import content_of, label_samples
from biodist.storage.arrays import CHUNK_BYTES, Draft, rows_in
from biodist.workers.tasks import Tasks


def load(draft: Draft, tasks: Tasks, *, photos: Photos, features: Path, content: str) -> None:
    """`content` is the digest of the features, which only the fingerprint needs."""
    tasks.one(_write, draft, photos, features)


def _write(draft: Draft, photos: Photos, features: Path) -> None:
    vectors = load_features(features, photos.paths)
    sizes = {"sample": len(vectors), "cell": 1, "bin": vectors.shape[1]}
    draft.create("cube", sizes, np.float32, [rows_in(CHUNK_BYTES, vectors[0].nbytes)])[:] = vectors[:, None]
    digests = [content_of(np.frombuffer(digest.encode(), np.uint8)) for digest in photos.digests]
    label_samples(draft, photos, np.array(digests, np.uint64))
    draft.finish()
