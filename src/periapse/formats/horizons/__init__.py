"""Exports from JPL Horizons: tables of vectors or of elements, of which several make one system."""

from periapse.formats.horizons.export import recognises
from periapse.formats.horizons.reading import read

__all__ = ["read", "recognises"]
