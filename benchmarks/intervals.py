"""How often the 95% interval holds the true EER. Usage: python benchmarks/intervals.py [STUDIES]"""

import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

from oracles.rates import coverage

studies = int(sys.argv[1]) if len(sys.argv) > 1 else 2000
for eer, subjects, hands in [(0.05, 100, 1), (0.05, 50, 2), (0.2, 30, 1), (0.005, 100, 1)]:
    print(f"EER {eer:.1%}, {subjects} subjects x {hands}: {coverage(studies, eer, subjects, hands):.1%}")
