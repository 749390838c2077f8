"""Colours, mixed in Oklab, whose lightness gives a density and whose hue says whose it is."""

import numpy as np

from periapse.model.checks import Array

HUES = np.radians([245, 58, 150, 335, 100, 195])
"""Blue, orange, green, pink, yellow and cyan."""

_TO_CONES = np.array(
    [[1, 0.3963377774, 0.2158037573], [1, -0.1055613458, -0.0638541728], [1, -0.0894841775, -1.2914855480]]
)
_TO_RGB = np.array(
    [
        [4.0767416621, -3.3077115913, 0.2309699292],
        [-1.2684380046, 2.6097574011, -0.3413193965],
        [-0.0041960863, -0.7034186147, 1.7076147010],
    ]
)


def mixed(level: Array, shares: Array) -> Array:
    """sRGB, `(..., 3)`, from black at level 0 to white at 1. `shares` is `(hues, ...)`; with none it is grey."""
    lightness = 0.06 + 0.93 * level
    chroma = np.minimum(0.21 * lightness, 0.5 * (1 - lightness))
    hues = HUES[: len(shares)]
    a, b = (chroma * np.tensordot(part(hues), shares, 1) for part in (np.cos, np.sin))
    cones = np.stack([lightness, a, b], axis=-1) @ _TO_CONES.T
    light = np.clip((cones * cones * cones) @ _TO_RGB.T, 0, 1)
    return np.asarray(np.where(light < 0.0031308, 12.92 * light, 1.055 * light ** (1 / 2.4) - 0.055))
