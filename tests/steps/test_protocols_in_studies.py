"""Each protocol's trials and rates, against plain NumPy on the cubes."""

import shutil
from itertools import combinations
from pathlib import Path

import numpy as np
import pytest
from oracles import patterns as oracle
from PIL import Image
from studies import Computed, palm_study, write_palms

import biodist
from biodist.steps import score

RECORDING = """\
import numpy as np

def remembering(enrolment, users):
    known = {sample.tobytes() for sample in enrolment}
    return lambda cube: np.array([[len(known), sample.tobytes() in known] for sample in cube], float)
"""


def all_distances(done):
    cube = done.cube("lbp-u-8-1")
    return oracle.chi2(cube.values, cube.values), cube["sample"].values.tolist()


def assert_rates(rates, distances, names, pairs):
    """`pairs` are the places of the enrolled image and of the probe."""
    values = np.array([distances[probe, user] for user, probe in pairs])
    genuine = np.array([names[user][0] == names[probe][0] for user, probe in pairs])
    assert (rates.genuine, rates.impostor, rates.rank1) == (genuine.sum(), (~genuine).sum(), None)
    assert rates.eer == pytest.approx(biodist.eer(values[genuine], values[~genuine]))


def leaving_out(values, identities, *left_out):
    cohort = values[~np.isin(identities, left_out)]
    return cohort.mean(), cohort.std()


@pytest.mark.parametrize("pairs", ["all", "across-sessions"])
def test_every_pair_counts_once_and_equal_images_are_no_pair(palms, monkeypatch, pairs):
    monkeypatch.setattr(score, "_tiling", lambda *_: (10, 7))
    shutil.copy("palms/2/1_1.png", "palms/2/2_3.png")
    own = {kind: {"like": "lbp-u-8-1", "normalise": kind} for kind in ("cohort", "z", "s")}
    own["fused"] = {"fuse": ["lbp-u-8-1", "s"], "weights": [1, 1e-9]}
    done = Computed(palm_study(["lbp-u-8-1", *own], own, protocol={"pairs": pairs}))
    distances, names = all_distances(done)
    counted = [(a, b) for a, b in combinations(range(36), 2) if distances[a, b] > 0]
    counted = [(a, b) for a, b in counted if pairs == "all" or names[a][2] != names[b][2]]
    assert (
        sum(done.run.plan.splits["palm"].evaluation[0].counts) == len(counted) == (630 if pairs == "all" else 324) - 1
    )
    assert "2/1_1.png and 2/2_3.png" in done.run.notes[-1]
    identities, expected = np.array([name[0] for name in names]), {"cohort": distances.copy(), "z": distances.copy()}
    for user, probe in counted:
        for kind, values in (("cohort", distances[probe]), ("z", distances[:, user])):
            mean, deviation = leaving_out(values, identities, identities[user], identities[probe])
            expected[kind][probe, user] = (distances[probe, user] - mean) / deviation
    expected |= {"s": (expected["cohort"] + expected["z"]) / 2, "lbp-u-8-1": distances, "fused": distances}
    for method, values in expected.items():
        assert_rates(done.rates(method), values, names, counted)
    places = tuple(np.transpose(counted)[::-1])
    np.testing.assert_allclose(done.scores("s").values[places], expected["s"][places], atol=1e-3)


@pytest.mark.parametrize("form", ["{a} {b}", "{label} {a} {b}", "palms/{a};{b};{word}", "{stem}\t{b}\t{label}\r"])
def test_listed_pairs(palms, form):
    names = sorted(path.relative_to(palms).as_posix() for path in palms.rglob("*.png"))
    pairs = [*np.random.default_rng(0).integers(36, size=(90, 2)).tolist(), [3, 3], [0, 1], [1, 2], [0, 1]]
    lines = ["My trials", ""]
    for a, b in ([names[n] for n in pair] for pair in pairs):
        same = a[0] == b[0]
        lines.append(form.format(a=a, b=b, stem=a[:-4], label=int(same), word="Target" if same else "nontarget"))
    Path("pairs.txt").write_text("\n".join(lines))
    own = {
        "cohort": {"like": "lbp-u-8-1", "normalise": "cohort"},
        "fused": {"fuse": ["lbp-u-8-1", "hlbp"], "weights": [1, 1e-9]},
    }
    done = Computed(palm_study(["lbp-u-8-1", *own], own, protocol={"pairs": "pairs.txt"}))
    counted = [(a, b) for a, b in pairs if a != b]
    for method in ("lbp-u-8-1", "fused"):
        assert_rates(done.rates(method), *all_distances(done), counted)
        assert done.stored_scores(method)["distance"].shape == (len(counted),)
    assert done.rates("cohort").genuine + done.rates("cohort").impostor == len(counted)
    assert np.isfinite(done.scores("cohort")).sum() == len(set(counted))


def test_z_normalisation_of_a_list_needs_no_matrix(palms):
    names = sorted(path.relative_to(palms).as_posix() for path in palms.rglob("*.png"))
    Path("pairs.txt").write_text("\n".join(f"{names[n]} {names[(n * n + 1) % 36]}" for n in range(36)))
    own = {kind: {"like": "lbp-u-8-1", "normalise": kind} for kind in ("z", "cohort", "s")}
    done = Computed(palm_study(list(own), own, protocol={"pairs": "pairs.txt"}))
    assert done.stored_scores("z")["distance"].dims == ("pair",)
    z, cohort, s = (done.scores(kind).values for kind in own)
    assert np.array_equal((z + cohort) / 2, s)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("1 1/1_1.png 2/1_1.png", "line 1.*labels the pair genuine.*'1' and '2'"),
        ("1/1_1.png 1/1_2.png\n1/1_1.png 9/1_1.png", "line 2.*second sample.*not in the dataset"),
        ("1/1_1.png 9/1_1.png\n1/1_1.png 1/1_2.png", "line 1.*second sample"),
        ("1_1.png 1_2.png", "could be 1/1_1.png"),
        ("a b", "no line that names two"),
    ],
)
def test_faulty_lists_are_explained(palms, text, message):
    Path("pairs.txt").write_text(text)
    with pytest.raises(biodist.BiodistError, match=message):
        Computed(palm_study(protocol={"pairs": "pairs.txt"}))


def test_a_bob_list_may_put_an_image_on_both_sides(palms):
    (folder := Path("protocol/dev")).mkdir(parents=True)
    header = "path,subject_id,template_id\n"
    (folder / "for_enrolling.csv").write_text(header + "1/1_1,1,A\n1/1_2,1,B\n")
    (folder / "for_probing.csv").write_text(header + "1/1_2,1,B\n2/1_1,2,C\n")
    (folder / "for_matching.csv").write_text("enroll_template_id,probe_template_id\nA,B\nB,C\nB,B\n")
    rates = Computed(palm_study(pattern=None, protocol={"bob": "protocol"})).rates("lbp-u-8-1")
    assert (rates.genuine, rates.impostor) == (1, 1)


def test_sweeps_equal_studies_of_their_own(palms):
    swept = {
        "like": "lbp-u-8-1",
        "templates": ["min", "mean"],
        "normalise": {"sweep": ["none", "s"]},
        "enhance": [[], ["median"]],
    }
    done = Computed(palm_study(["m"], {"m": swept}, protocol={"enrol": [1, 2], "probe": 2}))
    assert len(done.run.plan.entries) == 16
    single = {"like": "lbp-u-8-1", "templates": "mean", "normalise": "s", "enhance": "median"}
    again = Computed(palm_study(["m"], {"m": single}))
    assert not again.built
    assert again.rates("m") == done.rates("m[templates=mean,normalise=s,enhance=median,enrol=2]")
    assert done.entry("m[templates=min,normalise=none,enhance=none,enrol=1]").enrol == 1


@pytest.mark.parametrize(
    ("protocol", "learnt_from", "genuine"),
    [
        ({"enrol": 2, "probe": 2, "train": 2}, 12, 8),
        ({"enrol": 2, "probe": 2, "train": "other"}, 24, 12),
        ({"enrol": 2, "probe": 2, "folds": 3}, 24, 12),
        ({"pairs": "all", "folds": 2}, 18, 90),
    ],
)
def test_a_projection_learns_from_the_training_people_alone(palms, protocol, learnt_from, genuine):
    Path("own.py").write_text(RECORDING)
    study = palm_study(
        ["m"], {"m": {"like": "lbp-u-8-1", "project": "own.py:remembering", "matcher": "euclidean"}}, protocol=protocol
    )
    if protocol.get("train") == "other":
        study["datasets"]["other"] = {"generate": {"trait": "palm", "identities": 3, "seed": 5}, "crop": [0, 0, 64, 64]}
    done = Computed(study)
    for job in (job for job in done.built if job.stage == "project"):
        assert (done.opened(job).values == [learnt_from, 0]).all()
    assert done.rates("m").genuine == genuine


def test_folds_keep_a_person_s_hands_together_and_test_everyone_once(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_palms(tmp_path / "palms", 10, 1, 2)
    rows = [f"{hand + 1}/1_{take}.png,{hand // 2},{'LR'[hand % 2]}\n" for hand in range(10) for take in (1, 2)]
    Path("hands.csv").write_text("path,subject,side\n" + "".join(rows))
    done = Computed(palm_study(pattern=None, manifest="hands.csv", protocol={"enrol": 1, "probe": 1, "folds": 2}))
    folds = done.run.plan.splits["palm"].evaluation
    tested, training = (
        [{person.subject for person in getattr(fold, role)} for fold in folds] for role in ("users", "training")
    )
    assert tested == training[::-1]
    assert sorted(tested[0] | tested[1]) == list("01234")
    assert (done.rates("lbp-u-8-1").genuine, done.rates("lbp-u-8-1").impostor) == (10, 6 * 5 + 4 * 3)


def test_training_on_what_is_tested_is_refused(palms):
    study = palm_study(["lbp-wpca"], protocol={"enrol": 2, "probe": 2, "train": "other"})
    other = study["datasets"]["other"] = {"root": "palms", "pattern": "{subject}/{session}_3.png"}
    with pytest.raises(biodist.BiodistError, match="'1' would both train and be tested"):
        Computed(study)
    other |= {"root": str(shutil.copytree("palms", "copy")), "pattern": "{subject}/{session}_{sample}.png"}
    with pytest.raises(biodist.BiodistError, match=r"1/1_1.png trains and 1/1_1.png is tested"):
        Computed(study)
    for path in Path("copy").rglob("*.png"):
        Image.open(path).save(path, compress_level=0)
    with pytest.raises(biodist.BiodistError, match=r"1/1_1.png trains and 1/1_1.png is tested"):
        Computed(study, report=True)


@pytest.mark.parametrize("method", [{"like": "lbp-wpca"}, {"fuse": ["hlbp", "liop"], "rule": "logistic"}])
def test_what_needs_other_people_says_so(palms, method):
    with pytest.raises(biodist.BiodistError, match="`folds`"):
        Computed(palm_study(["m"], {"m": method}, protocol={"pairs": "all"}))


@pytest.mark.parametrize("rule", ["logistic", "likelihood-ratio", "weighted-sum"])
def test_a_trained_fusion_learns_nothing_from_the_tested(palms, rule):
    study = palm_study(
        ["m"], {"m": {"fuse": ["lbp-u-8-1", "hlbp"], "rule": rule}}, protocol={"pairs": "all", "train": 3}
    )
    before = Computed(study)
    Image.open("palms/6/2_3.png").rotate(90).save("palms/6/2_3.png")
    after = Computed(study)
    if rule == "weighted-sum":
        assert after.stored_scores("m").attrs["weights"] == before.stored_scores("m").attrs["weights"] != [1, 1]
    else:
        np.testing.assert_array_equal(after.scores("m")[:-1], before.scores("m")[:-1])
        assert before.rates("m").eer < 0.3
