"""A pretrained network's embedding."""

import threading
from collections.abc import Callable
from functools import lru_cache
from pathlib import Path
from typing import Annotated, Literal

import numpy as np
from pydantic import Field, FiniteFloat

from biodist.errors import BiodistError, SettingError, suggest
from biodist.methods.contracts import descriptor
from biodist.methods.descriptors._preprocessing import PlainPreprocessing, as_bytes
from biodist.methods.descriptors._runtimes import OnnxModel, TorchModel
from biodist.methods.descriptors._weights import explained, files_digest, is_onnx, pin_weights

Side = Annotated[int, Field(ge=1, le=8192)]
Deviation = Annotated[FiniteFloat, Field(gt=0)]
_EMBEDDINGS = ("image_embeds", "pooler_output", "last_hidden_state")
_loading = threading.Lock()
_takes_batches: dict[tuple, bool] = {}


@lru_cache(maxsize=8)
def _loaded(model: Path | str, revision: str, device: str) -> TorchModel | OnnxModel:
    runtime = OnnxModel(Path(model), device) if is_onnx(model) else TorchModel(model, revision, device)
    if isinstance(model, Path) and files_digest(model) != revision:
        raise BiodistError(f"{model} has changed since this run began, or a worker sees other files. Run again.")
    return runtime


def _embeddings(outputs: dict[str, np.ndarray], name: str | None, tokens: str) -> np.ndarray:
    usual = next((name for name in _EMBEDDINGS if name in outputs), None)
    name = name or usual or (next(iter(outputs)) if len(outputs) == 1 else "")
    if name not in outputs:
        raise BiodistError(f"Set `output` to the one of the model's that is its embedding. {suggest(name, outputs)}")
    values = outputs[name].astype(np.float32)
    if name == "last_hidden_state" and values.ndim == 3:
        return values[:, 0] if tokens == "first" else values.mean(axis=1)
    if name == "last_hidden_state" and values.ndim == 4:
        return values.mean(axis=(2, 3))
    return values.reshape(len(values), -1)


def _keeps_images_apart(embed: Callable[[np.ndarray], np.ndarray], shape: tuple[int, ...]) -> bool:
    """A graph that quantises as it runs, for one, scales an image by the others in its batch."""

    def agree(first: np.ndarray, second: np.ndarray) -> bool:
        return first.shape == second.shape and not abs(first - second).max() > 1e-4 * abs(first).max()

    pair = np.random.default_rng(0).integers(256, size=(2, *shape), dtype=np.uint8)
    pair[1] //= 4
    alone = np.concatenate([embed(pair[:1]), embed(pair[1:])])
    try:
        if agree(alone, embed(pair)):
            return True
    except BiodistError:  # It was traced with one image, whatever its input declares.
        pass
    if not agree(alone[:1], embed(pair[:1])):
        raise BiodistError("The model gives another result each time. Save it without dropout or random masks.")
    return False


def _check(*, levels: tuple[float, float] | None, **_: object) -> None:
    if levels and levels[0] >= levels[1]:
        raise SettingError(("levels",), "Give the value of black, and then the greater one of white.")


def _is_on_gpu(*, device: str, **_: object) -> bool:
    return device == "cuda"


@descriptor(colour="optional", stack=True, matcher="cosine", check=_check, pin=pin_weights, gpu=_is_on_gpu)
def network(
    images: np.ndarray,
    *,
    model: Annotated[str, Field(min_length=1)],
    revision: str = "main",
    output: str | None = None,
    tokens: Literal["first", "mean"] = "first",
    size: tuple[Side, Side] | None = None,
    mean: FiniteFloat | tuple[FiniteFloat, FiniteFloat, FiniteFloat] | None = None,
    std: Deviation | tuple[Deviation, Deviation, Deviation] | None = None,
    bgr: bool = False,
    levels: tuple[FiniteFloat, FiniteFloat] | None = None,
    batch: Annotated[int, Field(ge=1, le=4096)] = 16,
    device: Literal["auto", "cpu", "cuda"] = "auto",
) -> np.ndarray:
    """A pretrained network's embedding, through transformers or ONNX Runtime: a vector for `cosine`.

    For example, `descriptor: {name: network, model: facebook/dinov2-small}`. A hub's model or a folder needs
    `pip install ".[networks]"`, and an ONNX file `pip install ".[onnx]"`. Each worker loads the model once. No Python
    code that comes with a model is run.

    Images go through the model's own `preprocessor_config.json`, in the Pillow form of transformers' image processor.
    For an ONNX file it lies beside the file, or above a folder named `onnx`. Without one, images are resized bilinearly
    to the graph's input, whose channels may come first or last. Grey is repeated for a model of three channels, and
    colour becomes grey for a model of one.

    The method runs again when the model's files change, external ONNX data included, when the hub has a new revision,
    and with another version of the libraries that run it. Without a connection, the revision is the last one seen.

    Parameters
    ----------
    model
        A name on the Hugging Face hub, a folder that transformers saved, or an ONNX file.
    revision
        The hub's branch, tag or commit. Name a commit to keep published figures repeatable.
    output
        The model's output to take. By default the first of `image_embeds`, `pooler_output` and `last_hidden_state` that
        it has trained weights for, or else its only one.
    tokens
        What to take of a `last_hidden_state` of tokens: the first, which is usually the class token, or their mean. One
        of feature maps is averaged over its positions, and any other output is flattened.
    size
        Rows and columns, for an ONNX graph that fixes none and has no `preprocessor_config.json`. By default the
        images' own.
    mean, std
        For an ONNX file without `preprocessor_config.json`, the input is `(pixel / 255 - mean) / std`, with one number
        or one each for R, G and B. By default it runs from 0 to 1. For -1 to 1, set both to 0.5.
    bgr
        The model takes blue first, as those trained through OpenCV do.
    levels
        The pixel values of black and white; images are brought to 8 bits. By default white is whichever of 1, 255 and
        65,535 is 1 to 16 times an image's greatest value. An image that fits none is refused.
    batch
        The most images in one pass. A model that would let them affect each other gets one at a time.
    device
        With `auto`, a GPU if torch sees one or `onnxruntime-gpu` is installed. `cuda` insists on one, and on a cluster
        asks for workers that have one.
    """
    with _loading:
        runtime = _loaded(model, revision, device)
    preprocess = runtime.preprocessing or PlainPreprocessing(size or runtime.size, mean or 0, std or 1)

    def embed(pixels: np.ndarray) -> np.ndarray:
        with explained(f"The model {model} failed. Check that it takes images, and of this size, or lower `batch`."):
            values = preprocess(pixels)
            return _embeddings(runtime(values[:, ::-1] if bgr else values), output, tokens)

    pixels = as_bytes(images, levels, runtime.channels)
    with _loading:
        if (use := (model, revision, device, output)) not in _takes_batches:
            _takes_batches[use] = _keeps_images_apart(embed, pixels.shape[1:])
    batch = batch if _takes_batches[use] else 1
    return np.concatenate([embed(pixels[start : start + batch]) for start in range(0, len(pixels), batch)])
