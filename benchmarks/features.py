"""Studies that use one feature each, through every interface, at a usual size and at ten times that."""

from functools import partial

import plain_scripts
from timing import INTERFACES, PATTERN, Row, python, through_each, timed, write_palms, write_study

import biodist

LBP = {"like": "lbp-u-8-1"}
LDA = LBP | {"project": "sklearn.discriminant_analysis:LinearDiscriminantAnalysis", "matcher": "cosine"}
GROUPS = {"metadata": "people.csv", "by": ["sex"], "quality": "sharpness"}
FUSED = {"fuse": ["lbp-u-8-1", "lbp-u-16-2"], "rule": "logistic"}


def _features(people):
    """The plain script, the method, and the keys of the protocol and of the dataset."""
    return {
        "All pairs": ("all_pairs", LBP, {"enrol": None, "probe": None, "pairs": "all"}, {}),
        "LDA trained on half": ("lda", LDA, {"train": people // 2}, {}),
        "Logistic fusion in five folds": ("logistic", FUSED, {"folds": 5}, {}),
        "A sweep of `enrol`": ("enrol_sweep", LBP, {"enrol": [1, 2, 3]}, {}),
        "Three degradations": ("degraded", LBP, {}, {"degrade": {"rotate": [5, 10], "blur": [1]}}),
        "Groups and quality": ("groups_and_quality", LBP, {}, GROUPS),
        "`hog`": ("hog", {"like": "hog"}, {}, {}),
        "S-normalisation": ("s_norm", LBP | {"normalise": "s"}, {}, {}),
    }


def _as_png(image, path):
    image.rotate(90).save(path.with_suffix(".png"))


def studies(folder):
    for people in (40, 400):
        root = write_palms(folder / f"people-{people}", people, [plain_scripts.TAKES] * 2, _as_png)
        (root / "people.csv").write_text("subject,sex\n" + "".join(f"{n},{'FM'[n % 2]}\n" for n in range(people)))

        def study(method, protocol, dataset):
            pattern = PATTERN.replace("bmp", "png")
            return write_study(folder, root, 1, plain_scripts.TAKES, ["it"], pattern, protocol, {"it": method}, dataset)

        for work, (script, *settings) in _features(people).items():
            if people == 40:  # Kernels are compiled once for each machine, and not here.
                INTERFACES["biodist run"](folder, study(*settings)[0])
            ours = through_each(partial(study, *settings))
            theirs, _, printed = python(folder, plain_scripts.__file__, script, root, people)
            eers = [biodist.open_results(output).metrics["eer"].iloc[0] for output in ours.outputs]
            assert all(abs(eer - float(printed)) < 0.02 for eer in eers), work
            yield ours.beside(f"{work}, {people * 10:,} images", "a script", theirs)

        path, _ = study({"like": "recommended-palm"}, {}, {})
        whole = INTERFACES["biodist run"](folder, path)
        for command in (["explain", path, "it"], ["audit", path, "--method", "it"]):
            seconds, _ = timed(folder, "biodist", *command, "--cores", 2)
            work = f"`{command[0]}` with `recommended-palm`, {people * 10:,} images"
            yield Row(work, f"{seconds:.1f} s", f"its run, {whole:.1f}", whole / seconds)
