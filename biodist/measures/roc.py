"""The empirical ROC as counts of errors, and the places on it that measures ask for."""

from dataclasses import dataclass

import numpy as np

from biodist.errors import BiodistError
from biodist.measures.settings import Convention


def require_trials(genuine: int, impostor: int) -> None:
    for kind, count in (("genuine", genuine), ("impostor", impostor)):
        if not count:
            raise BiodistError(
                f"There are no {kind} trials with a score, and error rates need both genuine and impostor "
                "trials. Check the labels, and whether every score is NaN (a failure to acquire)."
            )


@dataclass(frozen=True)
class Roc:
    """Points from the strictest threshold to the most lenient, joined by straight lines."""

    false_matches: np.ndarray
    false_non_matches: np.ndarray
    genuine: int
    impostor: int

    @property
    def fmr(self) -> np.ndarray:
        return self.false_matches / self.impostor

    @property
    def fnmr(self) -> np.ndarray:
        return self.false_non_matches / self.genuine

    def crossing(self) -> int:
        """The first point whose FMR has reached its FNMR."""
        return int(np.argmax(self.fmr >= self.fnmr))

    def _around_crossing(self) -> tuple[int, int, int, int, int]:
        # Python's integers neither round nor overflow.
        after = self.crossing()
        f0, f1 = self.false_matches[after - 1 : after + 1].tolist()
        m0, m1 = self.false_non_matches[after - 1 : after + 1].tolist()
        return after, f0, f1, m0, m1

    def eer(self) -> float:
        _, f0, f1, m0, m1 = self._around_crossing()
        return (m0 * f1 - f0 * m1) / ((f1 - f0) * self.genuine + (m0 - m1) * self.impostor)

    def equal_point(self, convention: Convention) -> int:
        """Which of the two points around the crossing stands for it."""
        after, f0, f1, m0, m1 = self._around_crossing()
        f0, f1, m0, m1 = f0 * self.genuine, f1 * self.genuine, m0 * self.impostor, m1 * self.impostor
        if convention == "fvc2000":
            return after if f1 == m1 or f1 + m1 <= f0 + m0 else after - 1
        return after if f1 - m1 < m0 - f0 else after - 1
