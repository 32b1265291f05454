"""`compare` on adult, with every algorithm and five folds, beside the two minutes that a user will wait."""

from benchmarks.harness import NO_REFERENCE, Absent, Result, best_time, reference
from whytree import compare


def run():
    pack = reference()
    if pack is None:
        yield Absent("compare on adult", NO_REFERENCE)
        return
    X, y = pack.data("adult")
    compare(X[:1000], y[:1000], cv=2, progress=False)  # so that no compiling is timed
    found = []
    seconds = best_time(lambda: found.append(compare(X, y, progress=False)))
    if failures := found[0].failures:
        raise RuntimeError(f"Some algorithms failed: {failures}")
    slowest = max(found[0].results, key=lambda result: result.seconds)
    note = f"{len(found[0].results)} algorithms; the slowest is {slowest.name}, at {slowest.seconds:.2g} s a fit"
    yield Result("compare on adult", seconds, "the limit", 120, target=1, note=note)
