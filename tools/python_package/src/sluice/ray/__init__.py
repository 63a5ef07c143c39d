"""MindRecord files and ONNX models in Ray Data.

rows = sluice.ray.read_mindrecord("imagenet.mindrecord0")
scores = sluice.ray.predict(rows, "resnet50.onnx", preprocess="imagenet", top_k=5)
sluice.ray.write_mindrecord(scores, "scores")
"""

from sluice.ray._predictor import Predictor, predict
from sluice.ray._sink import write_mindrecord
from sluice.ray._source import read_mindrecord

__all__ = ["Predictor", "predict", "read_mindrecord", "write_mindrecord"]
