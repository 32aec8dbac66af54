"""Rewrites of the importer's graph, between translation and writing C++."""
