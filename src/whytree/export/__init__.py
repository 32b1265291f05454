"""A model in other formats, each giving the answers of `predict`."""

from importlib.util import find_spec
from typing import Any

from whytree.errors import WhytreeError
from whytree.tree.model import Model


def to_onnx(model: Model) -> Any:
    """`whytree.export.onnx`, which can be imported only where the optional package is installed."""
    if find_spec("onnx") is None:
        raise WhytreeError('Writing ONNX needs the onnx package. Install it with: pip install "whytree[onnx]"')
    from whytree.export.onnx import onnx_model

    return onnx_model(model)
