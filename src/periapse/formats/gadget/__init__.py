"""GADGET's HDF5 snapshots. docs/other-formats.md describes what is read and written."""

from periapse.formats.gadget.reading import read, recognises
from periapse.formats.gadget.writing import write

__all__ = ["read", "recognises", "write"]
