"""Scenario files: the bodies and the settings of a run, in TOML. docs/scenario-files.md describes them."""

from periapse.formats.toml.reading import read
from periapse.formats.toml.writing import left_out, write

__all__ = ["left_out", "read", "write"]
