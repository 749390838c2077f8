"""From a system to a snapshot in GADGET-4's layout, with every bit of every number."""

import itertools
import json
from pathlib import Path
from typing import Any

import h5py
import numpy as np

from periapse.formats.fields import innermost_groups
from periapse.formats.gadget.layout import OWN, TYPES, UNITS
from periapse.model.system import System

_POWERS = {"Coordinates": (1, 0, 0), "Velocities": (0, 1, 0), "Masses": (0, 0, 1)}
"""Of the units of length, velocity and mass."""
_DESCRIPTIONS = ("U_L [cm]", "U_V [cm/s]", "U_M [g]")
"""pynbody takes a dataset's unit from these, and not from GADGET-4's scalings."""
_SECONDS_IN_GYR = 1e9 * 365.25 * 86400


def write(system: System, path: Path) -> list[str]:
    """Returns what is left out, which is nothing."""
    runs = [(path, len(list(members))) for path, members in itertools.groupby(innermost_groups(system).tolist())]
    counts, in_cgs = _counts(runs), None
    header = {"NumPart_ThisFile": counts, "NumPart_Total": counts, "MassTable": np.zeros(len(TYPES))}
    header |= {"Time": system.time, "Redshift": 0.0, "BoxSize": 0.0, "NumFilesPerSnapshot": np.int32(1)}
    parameters = {"ComovingIntegrationOn": np.int32(0), "HubbleParam": 1.0, "Omega0": 0.0, "OmegaLambda": 0.0}
    parameters["GravityConstantInternal"] = system.G
    for kind in range(len(TYPES)):
        parameters[f"SofteningClassOfPartType{kind}"] = np.int32(0)
    parameters |= dict.fromkeys(("SofteningComovingClass0", "SofteningMaxPhysClass0"), system.softening)
    if system.units:
        metres, seconds, kilograms = system.units.in_si
        in_cgs = (100 * metres, 100 * metres / seconds, 1000 * kilograms)
        parameters |= dict(zip(UNITS, in_cgs, strict=True))
        parameters["Time_GYR"] = system.time * seconds / _SECONDS_IN_GYR  # Or pynbody gives the age of a universe.
    with h5py.File(path, "w", libver=("v108", "v108")) as file:  # Its headers have checksums.
        file.create_group("Header").attrs.update(header)
        file.create_group("Parameters").attrs.update(parameters)
        file.create_group("Config").attrs.update({"NTYPES": float(len(TYPES)), "SELFGRAVITY": np.bytes_(b"")})
        for kind, (count, stop) in enumerate(zip(counts.tolist(), counts.cumsum().tolist(), strict=True)):
            if count:
                _particles(file.create_group(f"PartType{kind}"), system, slice(stop - count, stop), in_cgs)
        _own(file.create_group(OWN), system, runs)
    return []


def _counts(runs: list[tuple[str | None, int]]) -> Any:
    """Groups with GADGET's names, in its order, become its types. Otherwise all are of type 1, and keep their order."""
    names = [(path or "").partition("/")[0] for path, _ in runs]
    kinds = [TYPES.index(name) for name in names if name in TYPES]
    if len(kinds) < len(runs) or kinds != sorted(kinds):
        kinds = [1] * len(runs)
    return np.bincount(np.array(kinds, int), [size for _, size in runs], len(TYPES)).astype(np.uint64)


def _particles(group: Any, system: System, rows: slice, in_cgs: tuple[float, ...] | None) -> None:
    x, v = (np.pad(each[rows], [(0, 0), (0, 3 - system.dim)]) for each in (system.positions, system.velocities))
    group["ParticleIDs"] = system.ids[rows].astype(np.uint64) + 1
    for (name, powers), values in zip(_POWERS.items(), (x, v, system.masses[rows]), strict=True):
        group[name] = values
        scalings = dict(zip(("length", "velocity", "mass", "a", "h"), (*powers, 0, 0), strict=True))
        if in_cgs:
            group[name].attrs.update({f"{key}_scaling": float(power) for key, power in scalings.items()})
            group[name].attrs.update(dict.fromkeys(("to_cgs", "CGSConversionFactor"), in_cgs[powers.index(1)]))
            group[name].attrs.update({"aexp-scale-exponent": 0.0, "h-scale-exponent": 0.0})
            group[name].attrs["VarDescription"] = _DESCRIPTIONS[powers.index(1)]


def _own(group: Any, system: System, runs: list[tuple[str | None, int]]) -> None:
    """Text is JSON, because HDF5's strings cannot hold every name."""
    group.attrs.update({"G": system.G, "softening": system.softening, "dim": system.dim})
    if system.units:
        group.attrs["units"] = np.bytes_(str(system.units).encode())
    for name, values in (("radii", system.radii), ("pinned", system.pinned)):
        if values.view(np.uint8).any():
            group[name] = values
    for name, listed in (("groups", runs), *[("names", system.names)] * bool(system.names_of())):
        group[name] = np.frombuffer(json.dumps(listed).encode(), np.uint8)
