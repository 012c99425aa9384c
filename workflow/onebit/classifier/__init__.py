"""Small classifiers of real data: their training, their file, and their export to C and ONNX."""

from typing import Any

from onebit.classifier.model import load

__all__ = ["CompactClassifier", "IntegerModel", "load"]


def __getattr__(name: str) -> Any:
    """Applying a stored model should not have to wait for scikit-learn to be imported."""
    if name == "CompactClassifier":
        from onebit.classifier.estimator import CompactClassifier

        return CompactClassifier
    if name == "IntegerModel":
        from onebit.classifier.export.integer_model import IntegerModel

        return IntegerModel
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
