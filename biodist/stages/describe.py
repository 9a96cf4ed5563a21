"""Images into a cube."""

from biodist.parts.describing import Description
from biodist.stages.per_image import map_images
from biodist.storage.arrays import Draft, Store
from biodist.workers.tasks import Tasks


def describe(draft: Draft, tasks: Tasks, *, images: Store, description: Description) -> None:
    map_images(
        draft,
        tasks,
        images,
        lambda pixels, names, like: description.cube(pixels, names, compact=True, like=like),
        "cube",
        ("cell", "bin"),
    )
