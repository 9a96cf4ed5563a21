"""What a run costs when most of its work has been done before."""

import itertools
from functools import partial

from PIL import Image
from timing import Row, core_seconds, disk_mib, run_study, through_each, warm_up, write_palms, write_study

import biodist
from biodist.data.generated.palms import palm

FIGURES = ["eer", "eer_low", "eer_high", "rank1"]


def _edit_twenty(root, people, rounds):
    """Ten images are changed and ten are added, half of each among the enrolled, all over the order."""
    edit = next(rounds)
    for number in range(20):
        identity, visit, take = number * people // 20 + edit % 3, number % 2, ("3", f"0a{edit}")[number // 10]
        Image.fromarray(palm(1, identity, visit, 20 + edit)).save(root / f"{identity}/{visit}_{take}.bmp")


def by_sample(folder):
    methods = ["recommended-palm", "lbp-u-16-2"]
    warm_up(folder, methods)
    for people, target in ((60, None), (600, 25)):
        root, rounds = write_palms(folder / f"edited-{people}", people, (10, 10)), itertools.count()
        study, output = write_study(folder, root, 10, "all", methods)

        def edited():
            _edit_twenty(root, people, rounds)
            return study, output

        (first, _), before = run_study(folder, study), disk_mib(output)
        again, added = core_seconds(folder, edited()[0]), disk_mib(output) - before
        ours, (fresh_study, fresh) = through_each(edited), write_study(folder, root, 10, "all", methods)
        whole = core_seconds(folder, fresh_study)
        assert biodist.open_results(output).metrics[FIGURES].equals(biodist.open_results(fresh).metrics[FIGURES])
        work, full = f"20 images added to or changed among {20 * people:,}", "the full run"
        yield Row(work, str(ours), f"{full}, {first:.1f}", 100 * ours.seconds[0] / first, unit="%")
        for what, cost, unit, all_of_it in (("time", again, "core-s", whole), ("added disk", added, "MiB", before)):
            share = 100 * cost / all_of_it
            yield Row(f"Its {what}", f"{cost:.1f} {unit}", f"{full}, {all_of_it:.0f}", share, target, True, "%")


def repeats(folder):
    """With one session, so that any image may enrol in one split and probe in the next."""
    warm_up(folder, ["lbp-u-16-2"])
    for people, target in ((40, None), (400, 2.5)):
        root = write_palms(folder / f"one-session-{people}", people, (10,))
        study = partial(write_study, folder, root, 5, 5, ["lbp-u-16-2"])
        few, _ = run_study(folder, study(protocol={"repeats": 10})[0])
        ours = through_each(partial(study, protocol={"repeats": 100}))
        work = f"100 repeated splits of {10 * people:,} images"
        yield Row(work, str(ours), f"10 of them, {few:.1f}", ours.seconds[0] / few, target, True)
