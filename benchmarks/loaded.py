"""Studies of other tools' scores and embeddings, beside scripts that give only the EER."""

from functools import partial

import numpy as np
from timing import python, run_study, study_of_files, through_each

import biodist

_PLAIN_START = """import numpy as np, pandas as pd
from sklearn.metrics import roc_curve
def eer(same, scores):
    fmr, tmr, _ = roc_curve(same, scores)
    print(fmr[abs(1 - tmr - fmr).argmin()])
"""
_PLAIN = {
    "Two score files and their sum": """
a, b = (pd.read_csv(f"{n}.txt", sep=" ", names=["same", "u", "p", n]) for n in "ab")
both = a.merge(b, on=["same", "u", "p"])
both["sum"] = sum((both[n] - both[n].mean()) / both[n].std() for n in "ab")
for n in ("a", "b", "sum"): eer(both["same"], both[n])
""",
    "Embeddings and a pair list": """
pairs, net = pd.read_csv("pairs.txt", sep=" ", names=["same", "u", "p"]), np.load("net.npz")
names, x = pd.Index(net["names"]), net["features"]
x /= np.linalg.norm(x, axis=1, keepdims=True)
eer(pairs["same"], np.einsum("ij,ij->i", *(x[names.get_indexer(pairs[side])] for side in "up")))
""",
}


def _write_loaded(folder, people, count):
    random = np.random.default_rng(0)
    names = np.array([f"id{n // 20}/{n % 20}.wav" for n in range(20 * people)])
    vectors = np.repeat(random.normal(size=(people, 128)), 20, 0) + 2 * random.normal(size=(len(names), 128))
    np.savez(folder / "net.npz", names=names, features=vectors.astype(np.float32))
    users, probes = random.integers(len(names), size=(2, count))
    probes[::4] = users[::4] // 20 * 20 + probes[::4] % 20
    users, probes = np.unique([users, probes], axis=1)
    lines = [f"{int(u // 20 == p // 20)} {names[u]} {names[p]}" for u, p in zip(users, probes, strict=True) if u != p]
    (folder / "pairs.txt").write_text("\n".join(lines))
    for name in "ab":
        scores = (f"{line} {3 * int(line[0]) + random.normal():.6f}" for line in lines)
        (folder / f"{name}.txt").write_text("\n".join(scores))
    return len(lines)


def studies(folder):
    scored = {"a": {"scores": "a.txt"}, "b": {"scores": "b.txt"}, "sum": {"fuse": ["a", "b"]}}
    designs = [(scored, {}), ({"net": {"features": "net.npz"}}, {"pairs": "pairs.txt"})]
    for people, count in ((250, 10**5), (2500, 10**6)):
        (inputs := folder / f"loaded-{count}").mkdir()
        pairs = _write_loaded(inputs, people, count)
        for (work, script), (methods, protocol) in zip(_PLAIN.items(), designs, strict=True):
            dataset = {"pattern": "{subject}/{sample}.wav", "protocol": protocol}
            study = partial(study_of_files, inputs, dataset, methods)
            if people == 250:  # Kernels are compiled once for each machine, and not here.
                run_study(study()[0].parent, "study.yaml")
            ours, (theirs, _, printed) = through_each(study), python(inputs, "-c", _PLAIN_START + script)
            for output in ours.outputs:
                eers = biodist.open_results(output).metrics["eer"].loc["loaded", list(methods)]
                np.testing.assert_allclose(eers, np.array(printed.split(), float), atol=1e-3)
            again, _ = run_study(ours.outputs[0].parent, "study.yaml")
            row = ours.beside(f"{work}, {pairs:,} trials", "a script", theirs)
            yield row._replace(ours=f"{ours}, and {again:.1f} again")
