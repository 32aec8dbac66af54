"""Turns an ONNX file into a C++ header for ingot, and a file of weights."""
