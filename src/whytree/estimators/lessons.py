"""Lessons of a fitted estimator."""

from whytree.estimators.fitted import Fitted


class LessonMixin(Fitted):
    pass
