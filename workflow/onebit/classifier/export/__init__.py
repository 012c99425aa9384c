"""A stored model as a C header or an ONNX file."""
