"""Studies that use one feature each, through every interface, at a usual size and at ten times that."""

import plain_scripts
from timing import INTERFACES, PATTERN, Row, python, timed, write_palms, write_study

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
            seconds, outputs = [], []
            for run in INTERFACES.values():
                path, output = study(*settings)
                seconds.append(run(folder, path))
                outputs.append(output)
            theirs, _, printed = python(folder, plain_scripts.__file__, script, root, people)
            eer = float(printed)
            assert all(abs(biodist.open_results(own).metrics["eer"].iloc[0] - eer) < 0.02 for own in outputs), work
            ours = " / ".join(f"{own:.1f}" for own in seconds)
            yield Row(f"{work}, {people * 10:,} images", f"{ours} s", f"a script, {theirs:.1f}", theirs / seconds[0])

        path, _ = study({"like": "recommended-palm"}, {}, {})
        whole = INTERFACES["biodist run"](folder, path)
        for command in (["explain", path, "it"], ["audit", path, "--method", "it"]):
            seconds, _ = timed(folder, "biodist", *command, "--cores", 2)
            work = f"`{command[0]}` with `recommended-palm`, {people * 10:,} images"
            yield Row(work, f"{seconds:.1f} s", f"its run, {whole:.1f}", whole / seconds)
