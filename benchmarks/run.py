"""Print each speed target beside what this machine measures. All images are generated.

    python benchmarks/run.py [GROUP ...]

The groups are the keys of GROUPS below. All run by default.
"""

import platform
import sys
import tempfile
from itertools import chain
from pathlib import Path

sys.path.append(str(Path(__file__).resolve().parents[1] / "tests"))  # The plain NumPy peers are the oracles.

import baselines
import cv2
import embeddings
import features
import hot_loops
import loaded
import release
import reruns
import score_files
import staging
import watching
import workflows
from llvmlite import binding
from threadpoolctl import threadpool_limits
from timing import CHECKOUT, HEADER, compile_package

GROUPS = {
    "kernels": lambda _: chain(
        hot_loops.descriptors(), hot_loops.distances(), hot_loops.error_rates(), hot_loops.regions()
    ),
    "baselines": lambda _: chain(
        baselines.descriptors(), baselines.learners(), baselines.matching(), baselines.networks()
    ),
    "staging": staging.two_threads,
    "small": workflows.small,
    "watch": watching.saves,
    "loaded": loaded.studies,
    "score-files": lambda folder: chain(score_files.evaluating(folder), score_files.exporting(folder)),
    "embeddings": lambda folder: chain(embeddings.matchers(), embeddings.file_to_report(folder)),
    "pairs": embeddings.listed_pairs,
    "medium": workflows.medium,
    "release": release.studies,
    "reruns": lambda folder: chain(reruns.by_sample(folder), reruns.repeats(folder)),
    "features": features.studies,
    "cluster": workflows.cluster,
    "large": workflows.large,
}

if __name__ == "__main__":
    if set(sys.argv[1:]) - set(GROUPS):
        sys.exit(f"Choose from: {', '.join(GROUPS)}.")
    compile_package(CHECKOUT)
    cv2.setNumThreads(1)
    threadpool_limits(1)
    print(f"Processor {binding.get_host_cpu_name()}, Python {platform.python_version()}\n\n{HEADER}")
    with tempfile.TemporaryDirectory() as folder:
        for group in sys.argv[1:] or GROUPS:
            for row in GROUPS[group](Path(folder)):
                print(row, flush=True)
