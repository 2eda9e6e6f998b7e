"""What 200 labels buy, on the recorded verdicts of three large judges.

    python benchmarks/calibration.py $SIGHTJUDGE_TEST_DATA/recorded-verdicts/*.csv

Each draw fits a calibration to 200 random rows, and tests it on all the others. The table gives
the mean of the draws, and for coverage also the range that holds nine draws in ten.
"""

import argparse
from pathlib import Path

import numpy as np

from sightjudge.analysis.calibrate import calibrate
from sightjudge.analysis.judged import Judged
from sightjudge.analysis.sources import Source

HEADER = "file", "RMSE raw", "calibrated", "guessing the mean", "width", "coverage", "5% to 95%"


def one_draw(rows: list[Judged], labels: int, seed: int) -> list[float]:
    order = np.random.default_rng(seed).permutation(len(rows))
    train, test = [rows[i] for i in order[:labels]], [rows[i] for i in order[labels:]]
    fitted = calibrate(train).calibration
    scores, human = np.array([(row.verdict, row.human[0]) for row in test]).T
    distinct, level = np.unique(scores, return_inverse=True)
    label, low, high = np.array([(fitted.label(x), *fitted.interval(x)) for x in distinct])[level].T
    guesses = (scores, label, np.mean([row.human[0] for row in train]))
    errors = [np.sqrt(np.mean((guess - human) ** 2)) for guess in guesses]
    return [*errors, np.mean(high - low), np.mean((low <= human) & (human <= high))]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("files", nargs="+", type=Path)
    parser.add_argument("--labels", type=int, default=200)
    parser.add_argument("--draws", type=int, default=100)
    arguments = parser.parse_args()
    print(*HEADER, sep=" | ")
    for path in arguments.files:
        rows = [row for row in Source.open(path).rows if row.verdict is not None]
        draws = np.array([one_draw(rows, arguments.labels, n) for n in range(arguments.draws)])
        *figures, covered = draws.mean(axis=0)
        low, high = np.quantile(draws[:, -1], [0.05, 0.95])
        cells = [f"{figure:.2f}" for figure in figures]
        print(path.stem, *cells, f"{covered:.1%}", f"{low:.1%} to {high:.1%}", sep=" | ")


if __name__ == "__main__":
    main()
