"""Turns the importer's graph into C++."""
