"""Physical constants."""

G_IN_AU_YEARS_SOLAR_MASSES = 39.47692640889763
"""In Julian years. It is near 4π², but not that."""
