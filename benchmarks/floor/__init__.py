"""Races ordinary ingot code against the plain loops that it replaces."""
