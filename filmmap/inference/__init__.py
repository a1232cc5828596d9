"""Running an ONNX model over pixels."""
