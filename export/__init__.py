"""Checkpoints to ONNX model folders."""
