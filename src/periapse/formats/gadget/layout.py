"""The names in a snapshot that both the reader and the writer use."""

TYPES = ("gas", "halo", "disk", "bulge", "stars", "boundary")
"""GADGET's names for PartType0 to PartType5, which become groups."""
UNITS = ("UnitLength_in_cm", "UnitVelocity_in_cm_per_s", "UnitMass_in_g")
OWN = "Periapse"
"""The group for what GADGET has no place for. Other programs pass over it."""
