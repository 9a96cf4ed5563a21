"""Reading, hashing and decoding small files, on one thread and on two."""

from functools import partial

import dask.threaded
from timing import PATTERN, Row, best, write_palms

from biodist.data.digests import file_digests
from biodist.data.listing.patterns import by_pattern
from biodist.data.sample_table import SampleTable
from biodist.methods.acquisition import Acquisition
from biodist.steps.acquire import acquire
from biodist.steps.lazy import Workplace, compute, workplace
from biodist.variables import CONTENT


def _save(suffix, image, path):
    image.save(path.with_suffix(suffix))


def _staged(table, threads):
    before = workplace.set(Workplace(partial(dask.threaded.get, num_workers=threads), threads))
    try:
        return compute(acquire(table, Acquisition(None, None, None))[CONTENT])[0]
    finally:
        workplace.reset(before)


def two_threads(folder):
    for suffix in (".bmp", ".png"):
        root = write_palms(folder / f"staged{suffix}", 200, (10, 10), partial(_save, suffix))
        samples = by_pattern(root, PATTERN.replace(".bmp", suffix)).samples
        table = SampleTable(samples, file_digests(root, [sample.path for sample in samples]), root)
        (alone, one), (shared, two) = (best(partial(_staged, table, threads)) for threads in (1, 2))
        assert alone.equals(shared)
        one, two = (1e6 * seconds / len(samples) for seconds in (one, two))
        work = f"Staging a 128×128 {suffix[1:].upper()} on two threads"
        yield Row(work, f"{two:.0f} µs", f"one, {one:.0f}", one / two)
