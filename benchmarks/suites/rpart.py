"""The rpart preset beside R's rpart with the same settings. Each is timed from a frame in memory, on one thread."""

import shutil
import subprocess
from functools import partial
from pathlib import Path

from benchmarks.harness import NO_REFERENCE, Absent, Result, best_time, reference
from whytree import CARTClassifier


def has_rpart():
    if not shutil.which("Rscript"):
        return False
    return subprocess.run(["Rscript", "-e", "library(rpart)"], capture_output=True).returncode == 0


def time_in_r(path, n_folds):
    command = ["Rscript", Path(__file__).with_suffix(".R"), path, str(n_folds or 0)]
    return float(subprocess.run(command, capture_output=True, text=True, check=True).stdout)


def run():
    pack = reference()
    if pack is None or not has_rpart():
        reason = NO_REFERENCE if pack is None else "it needs Rscript with the package rpart (conda-forge: r-rpart)"
        yield Absent("rpart preset", reason)
        return
    for name in ("adult", "letter"):
        X, y = pack.data(name)
        for n_folds, note in ((10, "defaults, with ten folds"), (None, "no cross-validation")):
            fit = partial(CARTClassifier.rpart(cv=n_folds, n_jobs=1).fit, X, y)
            fit()  # so that no compiling is timed
            theirs = time_in_r(pack.path(name), n_folds)
            yield Result(f"rpart preset on {name}", best_time(fit), "rpart", theirs, target=3, note=note)
