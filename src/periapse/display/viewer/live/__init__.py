"""A simulation that runs while it is watched."""
