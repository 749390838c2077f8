"""Runs a system: the settings, the loop, the frames and the report."""
