"""The browser viewer. docs/viewer.md is its manual, and docs/architecture.md says how the parts fit."""

from periapse.display.viewer.opening import Viewer, view_live, view_run

__all__ = ["Viewer", "view_live", "view_run"]
