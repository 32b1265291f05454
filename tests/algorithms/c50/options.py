"""Seeded tables and options, and what R's C50 makes of them. `python -m tests.algorithms.c50.options` asks it again."""

import json
import subprocess
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from tests.support import mixed_table

ANSWERS = Path(__file__).with_name("answers_of_c50.json")
SEEDS = range(4)
CASES = [
    "", "local only", "stricter", "ungrouped", "ordered", "weighted", "costs", "winnow", "winnow, costs",
    "rules, winnow", "rules, ordered", "rules, ungrouped", "rules, weighted", "trials, weighted",
]  # fmt: skip
# Our parameters, and R's arguments and controls.
OPTIONS = {
    "local only": ({"global_pruning": False}, "", "noGlobalPruning = TRUE,"),
    "stricter": ({"confidence": 0.1, "min_cases": 5}, "", "CF = 0.1, minCases = 5,"),
    "ungrouped": ({"group_levels": False}, "", "subset = FALSE,"),
    "winnow": ({"winnow": True}, "", "winnow = TRUE,"),
    "rules": ({"ruleset": True}, "rules = TRUE,", ""),
    "trials": ({"trials": 5}, "trials = 5,", ""),
    "weighted": ({}, "weights = data$weight,", ""),
}
SCRIPT = """
library(C50)
data <- read.csv("{path}", na.strings = "", stringsAsFactors = TRUE)
x <- data[1:5]
y <- data$target
if ({ordered}) x[3:4] <- lapply(x[3:4], as.ordered)
model <- C5.0(x, y, {arguments} control = C5.0Control({controls} seed = 0))
cat(sum(model$size), paste(as.integer(predict(model, x)) - 1, collapse = ""))
"""


def problem(case, seed):
    """X, y, the weights and our parameters. Tables have two or three classes, with gaps or without."""
    n_classes, parts = 2 + seed % 2, case.split(", ")
    X, y = mixed_table(seed, 400, n_classes, missing=0.1 * (seed // 2))
    X = X.round(3).astype({"colour": "category", "shape": "category"})
    if "ordered" in parts:
        X = X.assign(colour=X["colour"].cat.as_ordered(), shape=X["shape"].cat.as_ordered())
    parameters = {name: value for part in parts if part in OPTIONS for name, value in OPTIONS[part][0].items()}
    random = np.random.default_rng(1)
    weights = random.uniform(0.3, 3, len(y)).round(3) if "weighted" in parts else None
    if "costs" in parts:
        parameters["costs"] = random.uniform(1, 4, (n_classes, n_classes)).round(2) * (1 - np.eye(n_classes))
    return X, y.astype(str), weights, parameters


def ask_r(case, seed, path):
    X, y, weights, parameters = problem(case, seed)
    X.assign(target=y, weight=weights).to_csv(path, index=False)
    arguments, controls = ("".join(OPTIONS[part][at] for part in case.split(", ") if part in OPTIONS) for at in (1, 2))
    if "costs" in parameters:  # R has the predicted class in rows, and fills a matrix by column
        cells = ", ".join(map(str, parameters["costs"].ravel()))
        arguments += f"costs = matrix(c({cells}), nlevels(y), dimnames = list(levels(y), levels(y))),"
    script = SCRIPT.format(path=path, ordered=str("ordered" in case).upper(), arguments=arguments, controls=controls)
    printed = subprocess.run(["Rscript", "-"], input=script, capture_output=True, text=True, check=True).stdout
    size, labels = printed.split()
    return {"size": int(size), "labels": labels}


if __name__ == "__main__":
    with TemporaryDirectory() as folder:
        answers = {case: [ask_r(case, seed, Path(folder) / "table.csv") for seed in SEEDS] for case in CASES}
    ANSWERS.write_text(json.dumps(answers, indent=1) + "\n")
