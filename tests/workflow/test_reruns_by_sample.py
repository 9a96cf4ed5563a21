"""After images are added, changed or removed, only those are computed, and all results are a fresh run's."""

import shutil
from pathlib import Path

import numpy as np
import pytest
import xarray as xr
from PIL import Image
from studies import Computed, palm_study, receipts, write_palms

from biodist.data.generated.palms import palm
from biodist.engine.clean import clean
from biodist.engine.reuse import patching
from biodist.engine.storage.arrays import layers_of, open_store
from biodist.errors import BiodistError

COUNTING = """
import numpy as np
import biodist

def note(kind, count):
    with open(kind + ".log", "a") as log:
        log.write("x" * count)

def rows(image):
    note("images", 1)
    return image.mean(axis=1) * np.loadtxt("scale.txt")

def apart(probes, gallery):
    note("pairs", len(probes) * len(gallery))
    return abs(probes[:, None] - gallery).sum(axis=(2, 3))

class Centred:
    def fit(self, images, identities):
        note("fits", 1)
        self.mean = images.mean(axis=0) + np.random.default_rng().random()

    def transform(self, images):
        note("images", len(images))
        return abs(images - self.mean).mean(axis=1)
"""
MINE = {"mine": {"descriptor": "mine.py:rows", "matcher": "mine.py:apart"}}


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(patching, "LEAST_BYTES", 0)
    write_palms(Path("palms"))
    Path("mine.py").write_text(COUNTING)
    Path("scale.txt").write_text("1")


def draw(name, seed, size=64, mode="L"):
    Path("palms", name).parent.mkdir(exist_ok=True)
    Image.fromarray(palm(1, seed, 0, 0)[:size, :size]).convert(mode).save(Path("palms", name))


def calls(kind):
    log = Path(f"{kind}.log")
    count = len(log.read_text())
    log.write_text("")
    return count


def layered(computed):
    return {job.stage for job in computed.built if receipts()[f"{job.name}.json"]["rests_on"]}


def assert_as_fresh(study, computed):
    fresh = Computed(study | {"output": "fresh"})
    for job in fresh.built:
        if job.store.endswith(".zarr"):
            ours, theirs = (open_store(run.store(job)).load() for run in (computed, fresh))
            if theirs.attrs.get("every_pair"):
                ours, theirs = (
                    own.assign(distance=own.distance.where(np.tri(len(own.probe)))) for own in (ours, theirs)
                )
            xr.testing.assert_identical(ours, theirs)
        elif job.stage == "evaluate":
            assert computed.opened(job) == fresh.opened(job)
    shutil.rmtree("fresh")


@pytest.mark.parametrize(
    ("methods", "settings"),
    [
        (["keyed", "mean"], {"protocol": {"enrol": 2, "probe": "all"}}),
        (["compcode"], {"protocol": {"pairs": "all"}, "degrade": {"noise": [9]}}),
    ],
)
def test_random_edits_give_a_fresh_runs_stores(methods, settings):
    own = {
        "keyed": {"like": "lbp-u-8-1", "select": "var"},
        "mean": {"like": "lbp-u-8-1", "templates": "mean", "enhance": ["median"], "normalise": "cohort"},
    }
    study, random = palm_study(methods, own, on_failure="count", **settings), np.random.default_rng(0)
    Computed(study)
    for turn in range(2):
        changed, broken, removed = random.choice(sorted(Path("palms").glob("*/[12]_[12].png")), 3, replace=False)
        draw(changed.relative_to("palms"), 10 + turn)
        draw(f"{removed.parent.name}/{removed.name[0]}_{9 - turn}.png", 20 + turn)
        draw(f"{turn + 1}/1_0.png", 30 + turn)
        broken.write_bytes(b"no image")
        removed.unlink()
        computed = Computed(study)
        assert {"acquire", "describe", "score"} <= layered(computed)
    assert_as_fresh(study, computed)


def test_only_new_images_are_described_and_only_their_rows_and_columns_are_scored():
    write_palms(Path("palms"), identities=30)
    study = palm_study(["mine"], MINE, protocol={"enrol": 3, "probe": 3})
    Computed(study)
    assert calls("images") >= 180
    assert calls("pairs") >= 90 * 90
    draw("7/1_2.png", 40)
    draw("9/2_1.png", 41)
    computed = Computed(study)
    assert calls("images") < 20
    assert 90 + 89 * 3 <= calls("pairs") < 500
    assert_as_fresh(study, computed)


def test_a_model_stays_while_its_training_images_do():
    study = palm_study(
        ["net"], {"net": {"descriptor": "mine.py:Centred"}}, protocol={"enrol": 2, "probe": 2, "train": 2}
    )
    before = Computed(study).cube("net")
    draw("5/2_1.png", 40)
    after = Computed(study).cube("net")
    assert calls("fits") == 1
    assert after.sample[(before != after).any(["cell", "bin"])].values.tolist() == ["5/2_1.png"]
    draw("1/2_1.png", 41)
    assert (Computed(study).cube("net") != after).any(["cell", "bin"]).all()
    assert calls("fits") == 1


def test_rows_are_not_taken_from_code_that_reads_other_data_now():
    study = palm_study(["mine"], MINE)
    Computed(study)
    Path("palms/3/2_3.png").unlink()
    assert "describe" in layered(Computed(study))
    Path("scale.txt").write_text("2")
    assert "describe" in {job.stage for job in Computed(study).built}
    Path("scale.txt").write_text("3")
    draw("3/2_1.png", 40)
    assert_as_fresh(study, Computed(study))


def test_what_was_forced_is_never_taken_from_earlier_stores():
    study = palm_study(["mine"], MINE)
    Computed(study)
    draw("3/2_1.png", 40)
    forced = Computed(study, force=["mine"])
    assert layered(forced) == {"acquire"}
    shutil.copy("palms/3/2_1.png", "other.png")
    Image.fromarray(palm(0, 2, 1, 0)[:64, :64]).save("palms/3/2_1.png")
    Path("palms/1/2_3.png").unlink()
    later = Computed(study)
    assert layers_of(later.store(later.entry("mine").cube))[0].name == forced.entry("mine").cube.store


def test_an_image_in_colour_widens_all_and_its_removal_narrows_them():
    study = palm_study()
    Computed(study)
    draw("3/2_9.png", 40, mode="RGB")
    Image.open("palms/3/2_9.png").point([*range(512), *[0] * 256], None).save("palms/3/2_9.png")
    assert_as_fresh(study, Computed(study))
    Path("palms/3/2_9.png").unlink()
    draw("4/2_9.png", 41)
    assert_as_fresh(study, Computed(study))
    draw("4/2_8.png", 42, size=32)
    with pytest.raises(BiodistError, match=r"4/2_8.png has 32 rows"):
        Computed(study)


def test_damage_below_a_store_rebuilds_it():
    study = palm_study()
    first = Computed(study)
    draw("3/2_1.png", 40)
    Computed(study)
    next(first.store(first.entry("lbp-u-8-1").cube).glob("cube/c/0/0/0")).unlink()
    again = Computed(study)
    assert [job.stage for job in again.built] == ["describe"]
    assert "rests on" in again.run.notes[-1]
    assert_as_fresh(study, again)


def test_clean_leaves_plain_stores_and_nothing_else(monkeypatch):
    study = palm_study(["mine"], MINE)
    for seed in range(3):
        draw(f"{seed + 1}/1_1.png", 40 + seed)
        computed = Computed(study)
    removed, freed = clean(computed.run.output, [computed.run.plan], dry=False)
    assert len(removed) == 8
    assert freed > 0
    assert Computed(study).built == []
    assert {path.stem for path in Path("out/stores").iterdir()} == {job.name for job in computed.built}
    plain = xr.open_zarr(computed.store(computed.entry("mine").cube))["cube"]
    np.testing.assert_array_equal(plain, computed.cube("mine"))
    assert_as_fresh(study, computed)
    monkeypatch.setattr(patching, "MOST_LAYERS", 1)
    draw("4/1_1.png", 50)
    computed = Computed(study)
    assert not layered(computed)
    assert_as_fresh(study, computed)


@pytest.mark.parametrize("protocol", [{"enrol": 2, "probe": 2, "repeats": 6}, {"enrol": [1, 2, 3], "probe": 3}])
@pytest.mark.parametrize("templates", ["min", "mean"])
def test_splits_share_the_distances_of_their_images(protocol, templates, monkeypatch):
    own = {"mine": MINE["mine"] | {"templates": templates}}
    study = palm_study(["mine"], own, protocol=protocol, on_failure="count")
    Path("palms/2/1_1.png").write_bytes(b"no image")
    shared = Computed(study)
    assert calls("pairs") < 18 * 18 + 40
    monkeypatch.setattr("biodist.engine.planning.sharing._LEAST_GAIN", 100)
    assert_as_fresh(study, shared)
    assert calls("pairs") > 1.7 * 18 * 18
