"""C4.5 against what Weka's J48 makes of the reference sets."""

import numpy as np
import pytest

from tests.support import reference_sets
from whytree import C45Classifier


@pytest.mark.parametrize("name", reference_sets("j48"))
@pytest.mark.parametrize("peer", ["j48", "j48-unpruned"])
def test_the_tree_and_its_predictions_are_j48s(reference, peer, name):
    (X, y), expected = reference.data(name), reference.expected(peer, name)
    model = C45Classifier(prune=peer == "j48").fit(X, y)
    pending = [(model.to_dict(), expected["tree"])]
    for ours, theirs in pending:
        assert ours.get("feature") == theirs.get("feature")
        # Where a leaf's counts differ by under a millionth, J48 prints the first class but predicts the larger.
        second, largest = sorted(ours["distribution"])[-2:]
        assert ours["prediction"] == theirs["prediction"] or 0 < largest - second < 1e-6
        assert ours["distribution"] == pytest.approx(theirs["distribution"], abs=1e-6)
        for our_branch, their_branch in zip(ours.get("children", []), theirs.get("children", []), strict=True):
            assert (our_branch["test"], our_branch["value"]) == (their_branch["test"], their_branch["value"])
            pending.append((our_branch["node"], their_branch["node"]))
    sizes = len(pending), model.get_n_leaves(), model.get_depth()
    assert sizes == (expected["n_nodes"], expected["n_leaves"], expected["depth"])
    assert model.predict(X).tolist() == expected["predictions"]
    if len(X) <= 5000:
        np.testing.assert_allclose(model.predict_proba(X), expected["probabilities"], rtol=0, atol=1e-6)
