import json
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from studies import Computed, palm_study

import biodist
from biodist.errors import BiodistError
from biodist.methods.descriptors import _weights
from biodist.study.resolving import Methods

onnx = pytest.importorskip("onnx")
onnxruntime = pytest.importorskip("onnxruntime")
node = onnx.helper.make_node
COLOUR = np.random.default_rng(0).integers(256, size=(5, 8, 6, 3), dtype=np.uint8)
GREY = np.ascontiguousarray(COLOUR[..., 1])


@pytest.fixture(autouse=True)
def in_a_new_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def write_graph(shape, nodes=None, kind=onnx.TensorProto.FLOAT, gain=1, outputs=("y",), path="net.onnx", **options):
    """By default its output is its input, which shows the preprocessing."""
    nodes = nodes or [node("Cast", ["x"], ["real"], to=1), node("Mul", ["real", "gain"], ["y"])]
    graph = onnx.helper.make_graph(
        nodes,
        "net",
        [onnx.helper.make_tensor_value_info("x", kind, shape)],
        [onnx.helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, None) for name in outputs],
        [onnx.numpy_helper.from_array(np.full(1, gain, np.float32), "gain")],
    )
    model = onnx.helper.make_model(graph, opset_imports=[onnx.helper.make_opsetid("", 17)], ir_version=9)
    onnx.save(model, path, **options)


def embed(images, model="net.onnx", **settings):
    return biodist.describe(images, {"descriptor": {"name": "network", "model": model} | settings}).values[:, 0]


def close(values, expected):
    np.testing.assert_allclose(values, np.reshape(expected, (len(expected), -1)), atol=1e-5)


@pytest.mark.skipif("CUDAExecutionProvider" in onnxruntime.get_available_providers(), reason="there may be a GPU")
def test_cuda_asks_for_a_gpu_and_does_not_settle_for_less():
    write_graph(["n", 3, 8, 6])
    for device in ("auto", "cpu", "cuda"):
        part = Methods().part("descriptor", {"name": "network", "model": "net.onnx", "device": device})
        assert part.needs_gpu == (device == "cuda")
    with pytest.raises(BiodistError, match="no GPU can be used here"):
        embed(COLOUR, device="cuda")


@pytest.mark.parametrize("shape", [["n", 3, 8, 6], [1, 3, 8, 6], [2, 3, 8, 6], ["n", "c", "h", "w"]])
def test_batches_of_any_size_or_a_fixed_one(shape):
    write_graph(shape)
    close(embed(COLOUR, batch=3), COLOUR.transpose(0, 3, 1, 2) / 255)
    close(embed(GREY), np.stack([GREY] * 3, axis=1) / 255)


def test_the_graphs_layout_size_and_type():
    write_graph(["n", 4, 9, 3], kind=onnx.TensorProto.UINT8)
    close(embed(COLOUR), [np.array(Image.fromarray(image).resize((9, 4), Image.BILINEAR)) for image in COLOUR])
    write_graph(["n", 1, "h", "w"])
    close(embed(COLOUR), [np.array(Image.fromarray(image).convert("L")) / 255 for image in COLOUR])
    assert embed(GREY, size=[5, 7]).shape == (5, 35)


def test_the_settings_of_the_preprocessing():
    write_graph(["n", 8, 6, 3])
    close(embed(COLOUR, mean=[0.1, 0.2, 0.3], std=0.5, bgr=True), ((COLOUR / 255 - [0.1, 0.2, 0.3]) / 0.5)[..., ::-1])


def test_every_depth_gives_the_same():
    write_graph(["n", 8, 6, 3])
    for images in (COLOUR.astype(np.uint16) * 257, COLOUR / 255, COLOUR * 1.0, COLOUR * 257.0):
        close(embed(images), COLOUR / 255)
    for images, levels in ((COLOUR.astype(np.uint16) * 4, [0, 1020]), (COLOUR / 127.5 - 1, [-1, 1])):
        close(embed(images, levels=levels), COLOUR / 255)
        with pytest.raises(BiodistError, match="Set its `levels"):
            embed(images)


def test_a_preprocessor_config_beside_the_graph():
    pytest.importorskip("transformers")
    write_graph(["n", 3, 4, 4])
    config = {"image_processor_type": "BitImageProcessor", "do_resize": False, "crop_size": 4}
    for mean in (0.25, 0.5):
        Path("preprocessor_config.json").write_text(json.dumps(config | {"image_mean": mean, "image_std": 2}))
        close(embed(COLOUR), (COLOUR[:, 2:6, 1:5].transpose(0, 3, 1, 2) / 255 - mean) / 2)
    with pytest.raises(BiodistError, match="preprocessing is in its"):
        embed(COLOUR, mean=0)


def test_an_image_does_not_depend_on_its_batch():
    quantising = node("DynamicQuantizeLinear", ["x"], ["bytes", "scale", "zero"])
    write_graph(["n", 3, 8, 6], [quantising, node("Cast", ["bytes"], ["y"], to=1)])
    images = COLOUR // np.arange(1, 6, dtype=np.uint8)[:, None, None, None]
    close(embed(images), [embed(image[None]) for image in images])


def test_wrong_models_and_settings_are_explained(monkeypatch):
    def refused(match, **settings):
        with pytest.raises(BiodistError, match=match):
            embed(GREY, **settings)

    refused("There is no .*net.onnx")
    Path("net.onnx").write_text("<html>Not found</html>")
    refused("cannot be read as a model")
    write_graph(["n", 48])
    refused("Export it with one input")
    write_graph(["n", 3, 8, 6], [node("RandomUniformLike", ["x"], ["y"])])
    refused("another result each time")
    write_graph(["n", 3, 8, 6], [node("Neg", ["x"], ["y"]), node("Abs", ["x"], ["z"])], outputs=("y", "z"))
    refused("Set `output`.*y, z")
    assert embed(GREY, output="y").max() <= 0
    refused("of this size", output="y", size=[9, 9])
    refused("no revisions", revision="v2")
    monkeypatch.setattr(_weights, "find_spec", lambda _: None)
    refused(r'pip install "\.\[onnx\]"')
    refused(r'pip install "\.\[networks\]"', model="some/model")


def test_a_study_follows_the_weights_and_not_their_place(palms):
    def write(gain):
        Path("net.data").unlink(missing_ok=True)
        write_graph(["n", 3, 8, 6], gain=gain, save_as_external_data=True, location="net.data", size_threshold=0)

    def study(model):
        return palm_study(["net"], {"net": {"descriptor": {"name": "network", "model": model}, "enhance": ["median"]}})

    write(1)
    first = Computed(study("net.onnx"))
    cube = first.cube("net").values
    Path("net.onnx").rename("moved.onnx")
    assert not Computed(study("moved.onnx")).built
    write(2)
    assert Path("net.onnx").read_bytes() == Path("moved.onnx").read_bytes()
    np.testing.assert_array_equal(Computed(study("moved.onnx")).cube("net"), 2 * cube)


def test_weights_that_change_after_planning_are_refused():
    write_graph(["n", 3, 8, 6])
    planned = Methods().part("descriptor", {"name": "network", "model": "net.onnx"})
    write_graph(["n", 3, 8, 6], gain=2)
    with pytest.raises(BiodistError, match="has changed since this run began"):
        planned(GREY)
