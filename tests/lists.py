from dataclasses import replace

from biodist.measures.categories import Categories
from biodist.measures.evaluation import equal_error, evaluate_list
from biodist.measures.trial_lists import TrialList, from_list


def trial_list(scores, genuine, *names):
    return TrialList(scores, genuine, *(None if one is None else Categories.of(one.tolist()) for one in names))


def evaluate_trials(trials, settings, development=None, similarities=False, threshold=None, calibrated=False):
    sign = -1 if similarities else 1
    tuned = development and equal_error(from_list(development, settings, sign), settings, sign)
    scores = replace(from_list(trials, settings, sign), calibrated=calibrated)
    return evaluate_list(scores, settings, sign, tuned, threshold)
