"""A pretrained model in torch or in ONNX Runtime: from `(image, channel, row, column)` to its outputs by name."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_info

from biodist.errors import BiodistError
from biodist.methods.descriptors._preprocessing import Preprocessing, own_preprocessing
from biodist.methods.descriptors._weights import explained, preprocessor_folder

_ONNX_TYPES = {"tensor(float)": "f4", "tensor(float16)": "f2", "tensor(double)": "f8", "tensor(uint8)": "u1"}
_NO_GPU = "`device` is cuda, but no GPU can be used here. Run where there is one, with {}; or remove `device`."


def _threads() -> int:
    """As many as NumPy has: one in a study's workers, which share the cores among themselves."""
    return min((pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"), default=1)


@contextmanager
def _quietly() -> Iterator[None]:
    """Without transformers' bars and tables, which would break into the run's progress."""
    from transformers import logging

    with ExitStack() as restoring:
        restoring.callback(logging.set_verbosity, logging.get_verbosity())
        if logging.is_progress_bar_enabled():
            restoring.callback(logging.enable_progress_bar)
            logging.disable_progress_bar()
        logging.set_verbosity_error()
        yield


class TorchModel:
    """A model of transformers, from the hub or a folder. No code that comes with it is run."""

    size: tuple[int, ...] | None = None

    def __init__(self, model: Path | str, revision: str, device: str) -> None:
        import torch
        from transformers import AutoModel

        options = {} if isinstance(model, Path) else {"revision": revision}
        with _quietly(), explained(f"transformers cannot load {model}. Check its files, or export it to ONNX."):
            self.preprocessing: Preprocessing | None = own_preprocessing(model, **options)
            module, report = AutoModel.from_pretrained(
                model, dtype=torch.float32, trust_remote_code=False, output_loading_info=True, **options
            )
        # transformers fills missing weights in at random. A classifier's checkpoint often has no pooler.
        if missing := sorted(key for key in report["missing_keys"] if "pooler." not in key):
            raise BiodistError(f"{model} lacks {len(missing)} of its weights, such as {missing[0]}. Save all of it.")
        self._untrained = {"pooler_output"} if report["missing_keys"] else set()
        best = "cuda" if torch.cuda.is_available() else "mps" if torch.backends.mps.is_available() else "cpu"
        if device == "cuda" != best:
            raise BiodistError(_NO_GPU.format("a CUDA build of torch"))
        self._device = best if device == "auto" else device
        self._module, self._threads = module.eval().to(self._device), _threads()
        self.channels = getattr(module.config, "num_channels", 3)

    def __call__(self, values: np.ndarray) -> dict[str, np.ndarray]:
        import torch

        torch.set_num_threads(self._threads)
        if self._device == "cuda":  # TF32 keeps ten bits, and the kernel that is chosen depends on the batch.
            torch.backends.cudnn.allow_tf32 = False
        forward = getattr(self._module, "get_image_features", self._module)  # CLIP and its like have a text side.
        with torch.inference_mode():
            outputs = forward(pixel_values=torch.from_numpy(values.astype(np.float32)).to(self._device))
        return {
            name: output.cpu().numpy()
            for name, output in outputs.items()
            if torch.is_tensor(output) and name not in self._untrained
        }


class OnnxModel:
    """A graph with one input, of images whose channels come first or last."""

    def __init__(self, model: Path, device: str) -> None:
        import onnxruntime

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads, options.log_severity_level = _threads(), 4
        has_gpu = device != "cpu" and "CUDAExecutionProvider" in onnxruntime.get_available_providers()
        providers = [("CUDAExecutionProvider", {"use_tf32": 0})] * has_gpu + [("CPUExecutionProvider", {})]
        with explained(f"ONNX Runtime cannot load {model}. Export it again, or upgrade onnxruntime."):
            self._session = onnxruntime.InferenceSession(model, options, providers)
        if device == "cuda" and "CUDAExecutionProvider" not in self._session.get_providers():
            raise BiodistError(_NO_GPU.format("onnxruntime-gpu"))
        inputs = self._session.get_inputs()
        shape = [
            size if isinstance(size, int) and size > 0 else 0 for graph_input in inputs for size in graph_input.shape
        ]
        if (
            len(inputs) != 1
            or len(shape) != 4
            or not {shape[1], shape[3]} & {0, 1, 3}
            or inputs[0].type not in _ONNX_TYPES
        ):
            takes = ", ".join(f"{graph_input.name}: {graph_input.type} {graph_input.shape}" for graph_input in inputs)
            raise BiodistError(
                f"{model} takes {takes}. Export it with one input: a batch of images of 1 or 3 channels."
            )
        self._input, self._type, self._batch = inputs[0].name, _ONNX_TYPES[inputs[0].type], shape[0]
        self._channels_last = shape[1] not in (1, 3) and (shape[3] in (1, 3) or shape[1] > 0)
        channels, *size = [shape[3], *shape[1:3]] if self._channels_last else shape[1:]
        self.channels, self.size = channels or 3, tuple(size) if all(size) else None
        folder = preprocessor_folder(model)
        self.preprocessing = own_preprocessing(folder) if folder else None

    def __call__(self, values: np.ndarray) -> dict[str, np.ndarray]:
        values = values.transpose(0, 2, 3, 1) if self._channels_last else values
        if self._type == "u1":
            if values.min() < 0 or values.max() > 1:
                raise BiodistError("This model takes bytes. Remove the `mean` and `std` of its preprocessing.")
            values = np.rint(values * 255)
        names, batch = [output.name for output in self._session.get_outputs()], self._batch or len(values)
        results = []
        for start in range(0, len(values), batch):
            full = np.resize(values[start : start + batch], (batch, *values.shape[1:])).astype(self._type)
            outputs = zip(names, self._session.run(None, {self._input: full}), strict=True)
            # Some graphs drop the axis of a batch of one.
            results.append({name: np.atleast_2d(output) for name, output in outputs})
        return {name: np.concatenate([result[name] for result in results])[: len(values)] for name in names}
