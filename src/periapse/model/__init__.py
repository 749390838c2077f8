"""Systems, scenarios, event records and errors, in plain NumPy."""
