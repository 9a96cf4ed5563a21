"""Other tools' scores and features as the methods of a study."""

import os
from itertools import combinations
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner
from studies import Computed, save

import biodist
from biodist.caches import cache_folder
from biodist.cli.export import export
from biodist.cli.rating import evaluate_sources
from biodist.cli.studies import check
from biodist.data.protocols.pair_lists import read_pairs
from biodist.data.samples import Sample
from biodist.data.scorefiles.reading import read_scores
from biodist.engine.planning import datasets
from biodist.engine.planning.planner import make_plan
from biodist.errors import BiodistError
from biodist.measures.settings import Evaluation
from biodist.steps.along_pairs import as_pairs
from biodist.steps.counted import Counted
from biodist.study.models import Study

VOICES = "{subject}/{session}/{sample}.wav"
NAMES = [f"id{n}/v{take // 2}/{take:05}.wav" for n in range(12) for take in range(4)]
PAIRS = [pair for n, pair in enumerate(combinations(range(48), 2)) if n % 3 or pair[0] // 4 == pair[1] // 4]


@pytest.fixture(autouse=True)
def _here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def study(methods, **dataset):
    return {"output": "out", "datasets": {"d": {"methods": list(methods), **dataset}}, "methods": methods}


def vectors(seed, people=12, each=4):
    random = np.random.default_rng(seed)
    values = np.repeat(random.normal(size=(people, 8)), each, 0) + random.normal(size=(people * each, 8))
    return values / np.linalg.norm(values, axis=1, keepdims=True)


def write(name, form, seed=0, pairs=PAIRS):
    own = vectors(seed)
    fields = [
        {"a": NAMES[a], "b": NAMES[b], "A": a // 4, "B": b // 4, "same": int(a // 4 == b // 4), "x": own[a] @ own[b]}
        for a, b in pairs
    ]
    Path(name).write_text("".join(form.format(**line) + "\n" for line in fields))
    return {"scores": name}


def write_matrix(name, seed, order=slice(None), offset=0.0):
    own = vectors(seed, 20, 2)
    scores = own[::2] @ own[1::2].T * (1e-9 if offset else 1) + offset
    rows = [f"s{n}," + ",".join(map(repr, row)) for n, row in enumerate(scores.tolist())]
    Path(name).write_text("\n".join(["," + ",".join(f"s{n}" for n in range(20)), *rows[order]]))
    return scores


def evaluated(*paths, distances=False):
    return evaluate_sources([tuple(map(Path, paths))], [], Evaluation(), similarities=not distances)[0].rates


def figures(rates):
    return rates.model_dump(exclude={"worst", "hardest"})


def test_without_a_protocol_the_figures_are_those_of_evaluate():
    write_matrix("matrix.csv", 0, slice(None, None, -1), offset=1.0)  # In float32 these would all be equal.
    Path("gen.txt").write_text("0.1\n0.5\nnan\n0.2\n")
    Path("imp.txt").write_text("0.4\n0.6\n0.7\n")
    methods = {
        "nameless": write("nameless.txt", "{same} {x}"),
        "pairs": write("pairs.txt", "{a} {b} {same} {x}"),
        "matrix": {"scores": "matrix.csv"},
        "subjects": write("subjects.txt", "s{A} s{B} x {x}"),
        "templates": write("templates.txt", "s{A} s{B} {b} {x}"),
        "halves": {"scores": {"genuine": "gen.txt", "impostor": "imp.txt", "distances": True}},
    }
    done = Computed(study(methods))
    assert figures(done.rates("halves")) == figures(evaluated("gen.txt", "imp.txt", distances=True))
    for name in list(methods)[:-1]:
        assert figures(done.rates(name)) == figures(evaluated(methods[name]["scores"])), name
    assert any("matrix.csv as matrix" in note for note in done.run.notes)


def test_matrices_are_fused_by_name_and_folds_keep_their_subjects_apart():
    big, small = write_matrix("big.csv", 0), write_matrix("small.csv", 1, slice(None, None, -1))
    methods = {"big": {"scores": "big.csv"}, "small": {"scores": "small.csv"}, "sum": {"fuse": ["big", "small"]}}
    expected = sum((scores.mean() - scores) / scores.std() for scores in (big, small))
    traits = {"datasets": {"x": {}, "y": {}}, "methods": methods, "output": "out"}
    traits["multimodal"] = {"xy": {"parts": {"x": "big", "y": "small"}, "fusion": "sum", "subjects": "real"}}
    for done in map(Computed, (study(methods), traits)):
        np.testing.assert_allclose(done.scores("sum"), expected, atol=1e-9)

    methods |= {"both": {"fuse": ["big", "small"], "rule": "logistic"}, "z": {"like": "big", "normalise": "z"}}
    wanted = study(methods, protocol={"folds": 2}, exclude=["s19"])
    wanted["datasets"]["d"]["methods"] = ["both", "z"]
    done = Computed(wanted)
    assert done.rates("both").genuine == 19
    for job in done.entry("both").scores:
        learnt = done.opened(job.arguments["model"].arguments["components"][0])
        assert set(learnt["probe_subject"].values).isdisjoint(done.opened(job)["probe_subject"].values)
    tested = [int(name[1:]) for name in done.scores("z")["user"].values]
    cohort = big[np.ix_(sorted(set(range(19)) - set(tested)), tested)]
    np.testing.assert_allclose(done.scores("z"), (cohort.mean(0) - big[np.ix_(tested, tested)]) / cohort.std(0))


def test_a_list_of_sound_files_works_with_features_and_scores():
    write("list.txt", "{same} {a} {b}")
    Path("list.txt").write_text("same first second\n" + Path("list.txt").read_text())
    np.savez("net.npz", names=[f"data/{name[:-4]}" for name in NAMES], features=vectors(0), order=np.arange(48))
    methods = {"net": {"features": "net.npz"}, "theirs": write("theirs.txt", "{b} {a} {x}", pairs=PAIRS[::-1])}
    methods["sum"] = {"fuse": ["net", "theirs"]}
    done = Computed(study(methods, pattern=VOICES, protocol={"pairs": "list.txt"}))
    expected = evaluated(write("plain.txt", "{same} {x}")["scores"])
    for name in methods:
        assert (done.rates(name).eer, done.rates(name).subjects) == (pytest.approx(expected.eer), 12)
    assert done.stored_scores("sum")["distance"].shape == (len(PAIRS),)

    write("theirs.txt", "{a} {b} {x}", pairs=PAIRS[1:])
    result = CliRunner().invoke(check, [save(study(methods, pattern=VOICES, protocol={"pairs": "list.txt"}))])
    assert f"theirs.txt has no score for {NAMES[0]} and {NAMES[1]}" in str(result.exception)


def test_a_first_pair_with_a_faulty_label_is_no_title():
    samples = [Sample(name, name[:3]) for name in NAMES[:2]]
    line = ",".join(NAMES[:2])
    Path("list.csv").write_text(f"{line},1.00E+00\n")
    assert read_pairs(Path("list.csv"), samples).shape == (3, 1)
    Path("list.csv").write_text(f"{line},n/a\n{line},1\n")
    with pytest.raises(BiodistError, match="line 1"):
        read_pairs(Path("list.csv"), samples)


def test_scores_of_images_are_picked_for_enrolled_users():
    np.savez("net.npz", names=NAMES, features=vectors(0))
    methods = {"net": {"features": "net.npz"}, "theirs": write("t.txt", "{a},{b},{x}", 0, combinations(range(48), 2))}
    done = Computed(study(methods, pattern=VOICES, protocol={"enrol": 2, "probe": 2}))
    np.testing.assert_allclose(done.scores("theirs") + 1, done.scores("net"), atol=1e-3)


def test_no_method_shrinks_the_dataset():
    methods = {"all": write("all.txt", "{a} {b} {same} {x}"), "some": write("some.txt", "{b} {a} {x}", 0, PAIRS[3:])}
    done = Computed(study(methods, pattern=VOICES))
    assert (done.rates("some").genuine, done.rates("some").failures.genuine) == (done.rates("all").genuine - 3, 3)

    np.savez("all.npz", names=NAMES, features=vectors(0))
    np.savez("some.npz", names=NAMES[:-1], features=vectors(0)[:-1])
    methods = {"some": {"features": "some.npz"}, "all": {"features": "all.npz"}}
    done = Computed(study(methods, pattern=VOICES, protocol={"enrol": 2, "probe": 2}, on_failure="count"))
    assert done.rates("some").failures.genuine == 1


def test_pairs_without_subjects_are_fused_opened_and_exported():
    methods = {"NA": write("a.txt", "{a} {b} {same} {x}"), "b": write("b.txt", "{a} {b} {same} {x}", 0, PAIRS[::-1])}
    done = Computed(study(methods | {"sum": {"fuse": ["NA", "b"]}}), report=True)
    done.run.publish()
    results = biodist.open_results("out")
    assert results.metrics.loc[("d", "NA", "standard"), "eer"] == results.metrics.loc[("d", "sum", "standard"), "eer"]
    assert int(results.scores("d", "sum", listed=True)["genuine"].sum()) == 72
    assert CliRunner().invoke(export, ["out", "--method", "NA"]).exit_code == 0
    assert evaluated("scores/d_NA.txt").eer == done.rates("NA").eer


@pytest.mark.parametrize("form", ["{a} {b} {x}", "{A} {a} {B} {b} {x}"])
def test_listed_pairs_go_to_python_and_back(form):
    done = Computed(study({"a": write("a.txt", form, 0, PAIRS[::-1])}, pattern=VOICES))
    pairs = as_pairs(Counted(done.stored_scores("a")))
    assert pairs["user"].values.tolist() == [NAMES[a] for a, _ in PAIRS[::-1]]
    assert pairs.values.tolist() == done.scores("a").sel(probe=pairs["probe"], user=pairs["user"]).values.tolist()
    rates, expected = biodist.evaluate(pairs), done.rates("a")
    assert (rates.eer, rates.eer_high, rates.cmc) == (expected.eer, expected.eer_high, expected.cmc)
    some = pairs[pairs["user_subject"] != "id0"]
    assert biodist.evaluate(some.drop_vars("probe_subject")).genuine == expected.genuine - 6
    with pytest.raises(BiodistError, match="need the coordinates"):
        biodist.evaluate(pairs.drop_vars("user"))


FUSED = {"a": {"scores": "nameless.txt"}, "b": {"scores": "pairs.txt"}, "sum": {"fuse": ["a", "b"]}}


@pytest.mark.parametrize(
    ("methods", "dataset", "message"),
    [
        (FUSED, {}, "nameless.txt does not name its probes.*joined by order"),
        ({"a": FUSED["a"]}, {"protocol": {"folds": 2}}, "`folds` goes by subjects"),
        ({"b": FUSED["b"]}, {"pattern": "{subject}_{sample}.wav"}, "fits no name in pairs.txt"),
        ({"b": FUSED["b"]}, {"pattern": "*/{subject}/{sample}.wav"}, "identities say otherwise"),
        ({"b": FUSED["b"] | {"normalise": "z"}}, {"pattern": VOICES}, "people who are not tested"),
        ({"b": FUSED["b"] | {"matcher": "cosine"}}, {}, "`matcher` has no effect"),
        ({"b": {"scores": {"genuine": "pairs.txt"}}}, {}, "both `genuine` and `impostor`"),
        ({"b": {"scores": "absent.txt"}}, {}, "no file of scores"),
        ({"b": {"like": "lbp-u-8-1"}}, {"pattern": VOICES, "protocol": {"pairs": "all"}}, "describes images"),
    ],
)
def test_refusals(methods, dataset, message):
    write("nameless.txt", "{same} {x}")
    write("pairs.txt", "{a} {b} {same} {x}")
    with pytest.raises(BiodistError, match=message):
        make_plan(Study.parse(study(methods, **dataset)))


def test_ten_fold_accuracy_is_that_of_numpy():
    own, random = vectors(0, 30), np.random.default_rng(1)
    np.savez("net.npz", names=[f"P{n // 4}/P{n // 4}_{n % 4 + 1:04}.jpg" for n in range(120)], features=own)
    lines, scores = ["10\t6"], []
    for same in np.tile(np.repeat([True, False], 6), 10):
        (a, b), (i, j) = random.choice(30, 2, False), random.choice(4, 2, False)
        lines.append(f"P{a}\t{i + 1}\t{j + 1}" if same else f"P{a}\t{i + 1}\tP{b}\t{j + 1}")
        scores.append((own[4 * a + i] @ own[4 * (a if same else b) + j], same))
    Path("pairs.txt").write_text("\n".join(lines))
    (values, same), folds, shares = np.array(scores).T, np.arange(120) // 12, []
    for fold in range(10):
        seen = np.unique(values[folds != fold])[::-1]
        cuts = (seen[1:] + seen[:-1]) / 2
        right = (values > cuts[:, None]) == same
        shares.append(right[right[:, folds != fold].sum(1).argmax(), folds == fold].mean())
    wanted = study({"net": {"features": "net.npz"}}, pattern="{subject}/{sample}.jpg", protocol={"pairs": "pairs.txt"})
    assert Computed(wanted).rates("net").accuracy == pytest.approx(np.mean(shares))


@pytest.mark.parametrize("text", ["1,45\n2,67\n3,52\n", "17,45000\n4,67123\n", "7,45\n7,67\n"])
def test_numbered_whole_scores_are_not_taken_for_decimal_commas(text):
    Path("gen.csv").write_text(text)
    Path("imp.csv").write_text("1,12\n2,30\n")
    with pytest.raises(BiodistError, match="could mark decimals"):
        read_scores((Path("gen.csv"), Path("imp.csv")))
    assert read_scores((Path("gen.csv"), Path("imp.csv")), "2").scores[-1] == 30


def test_nist_scores(real_data):
    eers = {"face-C": 4.447, "face-G": 5.803, "finger-left": 8.389, "finger-right": 4.886, "sum": 0.483}
    methods = {name: {"scores": str(real_data.parent / f"scores/bssr1/{name}.csv")} for name in list(eers)[:4]}
    fused = {rule: {"fuse": list(methods), "rule": rule} for rule in ("sum", "logistic", "likelihood-ratio")}
    settings = {"evaluation": {"fmr": [1e-4], "resamples": 100}}
    done = Computed(study(methods | {"sum": fused["sum"]}) | settings)
    for (name, eer), fnmr in zip(eers.items(), [25.73, 31.72, 23.02, 14.70, 3.29], strict=True):
        assert 100 * done.rates(name).eer == pytest.approx(eer, abs=6e-4)
        assert 100 * done.rates(name).fnmr_at[0].fnmr.rate == pytest.approx(fnmr, abs=6e-3)
    done = Computed(study(fused, protocol={"folds": 5}) | settings | {"methods": methods | fused})
    plain, *trained = (done.rates(rule).fnmr_at[0] for rule in fused)
    assert plain.pooled
    assert max(point.fnmr.rate for point in trained) < plain.fnmr.rate


def test_a_pair_list_without_images(real_data):
    folder = real_data.parent / "files/pairs"
    dataset = {"pattern": "{subject}/{sample}.jpg", "protocol": {"pairs": str(folder / "pairs.txt")}}
    rates = Computed(study({"net": {"features": str(folder / "embeddings.npz")}}, **dataset)).rates("net")
    assert (round(100 * rates.eer, 2), rates.genuine, rates.impostor) == (18.92, 37, 37)


def test_awkward_embeddings(real_data):
    def wanted(names, **keys):
        methods = {name: {"features": str(real_data.parent / "files/embeddings" / name)} for name in names}
        return study(methods, pattern="{subject}/{sample}.png", protocol={"enrol": 2, "probe": 2}, **keys)

    sound = ["person_id.csv", "boxes.csv", "other_keys.npz", "features.mat", "cell.csv", "embeddings.npy"]
    lacking = [f"three-{fault}.npz" for fault in ("zero", "nan", "missing")]
    done = Computed(wanted(sound + lacking, on_failure="count"))
    assert {round(100 * done.rates(name).eer, 2) for name in sound} == {12.5}
    for rates in map(done.rates, lacking):
        assert (round(100 * rates.eer, 2), rates.genuine, rates.failures.genuine) == (9.52, 21, 3)
    for name in sound:
        result = CliRunner().invoke(check, [save(wanted([name]))])
        assert "is valid" in result.output, name
        assert name not in sound[:2] or "left out" in result.output
    for name in lacking:
        assert isinstance(CliRunner().invoke(check, [save(wanted([sound[0], name]))]).exception, BiodistError)


def test_a_remembered_dataset_follows_every_change(monkeypatch):
    def planned(second=None, **dataset):
        methods = {"a": {"scores": "a.txt"}, "b": {"scores": {"file": "b.txt", **(second or {})}}}
        plan = make_plan(Study.parse(study(methods, **{"manifest": "who.csv"} | dataset)))
        return list(plan.jobs), plan.notes

    def fresh(**options):
        with monkeypatch.context() as patch:
            patch.setattr(datasets, "remembered", lambda purpose, content, read: read())
            return planned(**options)

    def manifest(subject):
        Path("who.csv").write_text("path,subject\n" + "".join(f"{name},{subject(name)}\n" for name in NAMES))

    seen = []

    def check_changed(**options):
        assert planned(**options) == fresh(**options) not in seen
        seen.append(planned(**options))

    write("a.txt", "{a} {b} {x:.3f}")
    write("b.txt", "{a} {b} {x:.3f}", 1)
    manifest(lambda name: name[:-13])
    check_changed()
    with monkeypatch.context() as patch:
        patch.setattr(datasets, "own_splits", None)
        assert planned() == seen[0]
    before = Path("b.txt").stat()
    Path("b.txt").write_text(Path("b.txt").read_text().replace("1\n", "2\n", 1))
    os.utime("b.txt", ns=(before.st_atime_ns, before.st_mtime_ns))
    check_changed()
    manifest(lambda name: name[:3])
    check_changed()
    check_changed(second={"distances": True})
    check_changed(exclude=["id3*"])
    check_changed(protocol={"folds": 2})
    check_changed(protocol={"folds": 2, "seed": 5})
    for entry in cache_folder("parsed").glob("*.pickle"):
        entry.write_bytes(entry.read_bytes().replace(b"id4/v0", b"id5/v0"))
    assert planned(protocol={"folds": 2, "seed": 5}) == seen[-1]
