"""Exports of a fitted estimator."""

from whytree.estimators.fitted import Fitted


class ExportMixin(Fitted):
    pass
