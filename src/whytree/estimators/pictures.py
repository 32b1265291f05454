"""Pictures of a fitted estimator."""

from whytree.estimators.fitted import Fitted


class PictureMixin(Fitted):
    pass
