"""The field's baselines beside vectorised NumPy."""

import tempfile
import time
from functools import partial
from importlib.util import find_spec

import numpy as np
from hot_loops import against, mostly
from oracles import baselines, codes, iriscode, learned, line_codes, patterns, vectors
from skimage import feature
from sklearn.decomposition import PCA
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.pipeline import make_pipeline
from timing import Row, best, palms

import biodist
from biodist.methods.descriptors.bsif import Bsif
from biodist.methods.descriptors.pcanet import Pcanet
from biodist.methods.fusion import cohort_normalised
from biodist.methods.matchers.hamming import hamming
from biodist.methods.matchers.miura import miura
from biodist.methods.matchers.pixel_to_area import pixel_to_area
from biodist.methods.projections.dominant import dominant
from biodist.methods.projections.pca_lda import PcaLda
from biodist.methods.projections.wpca import wpca


def descriptors():
    images = palms(500)
    counted = {
        "lpq": (partial(baselines.lpq, filters=baselines.lpq_filters(7, 0.9)), 256, 3),
        "llbp": (baselines.llbp, 179, 6),
        "liop": (baselines.liop, 24, 2),
        "excitation": (baselines.excitation, 64, 1),
    }
    for name, (code, bins, border) in counted.items():
        peer = lambda images: [patterns.histograms(code(image), bins, border) for image in images]
        yield against(f"`{name}`", name, images, "NumPy", peer, 20, mostly(0.995))

    def nearly_all(ours, theirs):
        assert (ours == theirs).mean() > 0.995

    uniform, invariant = patterns.table(8, "u"), patterns.table(8, "ri")
    peer = lambda images: [baselines.lbp_hf(image, 8, 1, uniform) for image in images]
    yield against("`lbp-hf`", "lbp-hf", images, "NumPy", peer, 20, mostly(0.9999))
    yield against("`compcode`", "compcode", images, "NumPy", codes.compcode, 20, nearly_all)
    peer = lambda images: [iriscode.iriscode(image) for image in images]
    yield against("`iriscode`", "iriscode", images, "NumPy", peer, 20, nearly_all)

    for name in ("ordinal", "bocv", "rloc", "maximum-curvature"):
        peer = lambda images: list(map(getattr(line_codes, name.replace("-", "_")), images))
        yield against(f"`{name}`", name, images, "NumPy", peer, 20, nearly_all)
    peer = lambda images: [feature.hog(image, cells_per_block=(2, 2)).reshape(-1, 36) for image in images]
    yield against("`hog`", "hog", images[:100], "scikit-image", peer, None, mostly(0.9999))

    def plain_dominant(images):
        cube = np.array([patterns.histograms(invariant[patterns.lbp(image, 8, 1)], 36, 1) for image in images])
        return cube[..., sorted(baselines.dominant(cube))]

    def our_dominant(images):
        cube = biodist.describe(images, "lbp-ri-8-1").values
        return dominant(cube, np.arange(len(cube)))(cube)

    yield _beside("`dominant-lbp`, 300 images", our_dominant, plain_dominant, np.sort, images[:300])


def _beside(work, ours, peer, comparable, *arguments, target=20):
    (found, fast), (expected, slow) = best(lambda: ours(*arguments)), best(lambda: peer(*arguments), 1)
    np.testing.assert_allclose(comparable(found), comparable(expected), rtol=1e-2, atol=1e-3)
    return Row(work, f"{fast * 1000:.1f} ms", f"NumPy, {slow * 1000:,.0f}", slow / fast, target)


def directions(features):
    """The cosines between samples, for axes are only defined up to their signs."""
    rows = features.reshape(len(features), -1)
    rows = rows / np.linalg.norm(rows, axis=1, keepdims=True)
    return rows @ rows.T


def learners():
    images, identities = palms(1000), np.arange(1000) // 8
    bsif, net = Bsif(window=17), Pcanet()
    random = np.random.default_rng(0)

    def drawn(images, window, count):
        maps = np.reshape(images, (-1, 128, 128))
        corners = random.integers(0, (len(maps), 129 - window, 129 - window), (count, 3))
        return learned.patches([maps[n, y : y + window, x : x + window] for n, y, x in corners], window)

    def plain_pcanet(images):
        first = learned.pca_filters(drawn(images, 7, 100_000), 8)
        return learned.pca_filters(drawn([learned.filtered(image, first) for image in images], 7, 100_000), 8)

    plain_bsif = lambda images: learned.bsif_filters(drawn(images, 17, 50_000), 8)
    for name, learner, peer in (("bsif", bsif, plain_bsif), ("pcanet", net, plain_pcanet)):
        fast, slow = best(lambda: learner.fit(images[:50], identities), 1)[1], best(lambda: peer(images[:50]), 1)[1]
        yield Row(f"Fitting `{name}`, 50 images", f"{fast * 1000:.0f} ms", f"NumPy, {slow * 1000:,.0f}", slow / fast, 1)

    counted = lambda codes, border: patterns.histograms(
        codes[border : 128 - border, border : 128 - border], 256, border
    )
    peer = lambda images: [counted(learned.hashed(learned.filtered(image, bsif.filters)), 8) for image in images]
    yield against("`bsif`", bsif, images[:200], "NumPy", peer, 5, mostly(0.999))
    layers = lambda image: [counted(codes, 0) for codes in learned.pcanet_codes(image, net.first, net.second)]
    peer = lambda images: [np.hstack(layers(image)) for image in images]
    yield against("`pcanet`", net, images[:200], "NumPy", peer, 5, mostly(0.999), peer_images=10)

    def applied(projection, rows):
        projection.fit(rows[:800], identities[:800])
        return projection.transform(rows[800:])

    rows = biodist.describe(images, "pca-lda").values[:, 0].astype(float)
    plain = make_pipeline(PCA(150, svd_solver="full"), LinearDiscriminantAnalysis())
    row = _beside("`pca-lda`, 800 + 200 images", partial(applied, PcaLda()), partial(applied, plain), directions, rows)
    yield row._replace(peer=row.peer.replace("NumPy", "scikit-learn"), target=1)


def matching():
    images = palms(600)
    bits, cube = (biodist.describe(images, name).values for name in ("compcode", "lbp-u-16-2"))
    yield _beside("Hamming, 100 × 500 codes, 25 shifts", hamming, codes.hamming, np.asarray, bits[:100], bits[100:])

    for name, matcher, count in (("rloc", pixel_to_area, 100), ("maximum-curvature", miura, 200)):
        own, plain = biodist.describe(images[: count + 8], name).values, getattr(line_codes, matcher.__name__)
        peer = lambda probes, gallery: [[plain(probe, enrolled) for enrolled in gallery] for probe in probes]
        yield _beside(f"Matching `{name}`, 8 × {count} codes", matcher, peer, np.asarray, own[:8], own[8:])

    ours = lambda cube: wpca(cube[:300], np.arange(300))(cube[300:])
    # These two are BLAS, or passes over memory, on both sides.
    plain_wpca = lambda cube: vectors.wpca(cube[:300])(cube[300:])
    yield _beside("Whitened PCA, 300 + 300 images", ours, plain_wpca, directions, cube, target=1)
    plain = lambda d: (d - d.mean(axis=1, keepdims=True)) / d.std(axis=1, keepdims=True)
    scores = np.random.default_rng(0).random((4000, 1000), np.float32)
    yield _beside("Cohort normalisation, 4 M scores", cohort_normalised, plain, np.asarray, scores, target=1)


def _beside_a_script(work, model, script, images):
    def timed(function):
        function(images[:1])  # Both sides load their model first.
        start = time.process_time()
        return function(images), time.process_time() - start

    ours = lambda images: biodist.describe(images, {"descriptor": {"name": "network", "model": model}}).values[:, 0]
    batched = lambda images: np.concatenate([script(images[start : start + 16]) for start in range(0, len(images), 16)])
    (embeddings, seconds), (expected, peer_seconds) = timed(ours), timed(batched)
    np.testing.assert_allclose(embeddings, expected, atol=1e-3)
    work = f"{work}, {len(images)} images"
    return Row(work, f"{seconds * 1000:,.0f} ms", f"a script, {peer_seconds * 1000:,.0f}", peer_seconds / seconds)


def networks():
    """In CPU time, and only with the extras `networks` and `onnx`."""
    if not all(map(find_spec, ("torch", "transformers", "onnx", "onnxruntime"))):
        return
    import onnxruntime
    import torch
    from transformers import AutoImageProcessor, AutoModel

    name, images = "facebook/dinov2-small", palms(32)
    torch.set_num_threads(1)
    processor, model = AutoImageProcessor.from_pretrained(name, backend="pil"), AutoModel.from_pretrained(name)
    inputs = lambda images: processor(list(np.stack([images] * 3, axis=-1)), return_tensors="pt").pixel_values
    script = torch.inference_mode()(lambda images: model(inputs(images)).pooler_output)
    for count in (2, 32):
        yield _beside_a_script("`network`, DINOv2-small", name, script, images[:count])
    with tempfile.TemporaryDirectory() as folder:
        path, options = f"{folder}/model.onnx", onnxruntime.SessionOptions()
        names = {"input_names": ["x"], "output_names": ["last_hidden_state", "pooler_output"]}
        torch.onnx.export(model, inputs(images[:2]), path, dynamo=False, dynamic_axes={"x": [0]}, **names)
        processor.save_pretrained(folder)
        options.intra_op_num_threads = 1
        session = onnxruntime.InferenceSession(path, options)
        script = lambda images: session.run(None, {"x": inputs(images).numpy()})[1]
        for count in (2, 32):
            yield _beside_a_script("`network`, the same in ONNX", path, script, images[:count])
