"""What the tests of saved runs share, also with the processes that they start."""

import os
import subprocess
import sys
from pathlib import Path

import numpy as np

import periapse as pa


def crowd():
    """A star with planets that merge, pass close and leave, in units, with ids that are not their rows."""
    system = pa.System(units="au yr Msun")
    system.add("spare")
    system.add("Sol ☉", mass=1, radius=0.005)
    system.remove("spare")
    system.add("dust", orbit=pa.Orbit(a=1.7, e=0.2, inclination=0.3))
    system.add("a", mass=1e-4, radius=0.02, orbit=pa.Orbit(a=1))
    system.add("b", mass=3e-5, radius=0.02, orbit=pa.Orbit(a=1.01, true_anomaly=2.5, inclination=3.14))
    system.add(mass=1e-6, position=[3, 0, 0.5], velocity=[6, 1, 0])
    return system.grouped("all")


def rules(method):
    return {
        "method": method,
        "dt": None if method in ("gauss", "wisdom-holman") else 0.002,
        "collisions": pa.Merge(),
        "forces": [pa.forces.Plummer(mass=0.01, scale=5)],
        "events": [pa.events.Escape(12, action="remove"), pa.events.Pericentre("dust"), pa.events.Approach(0.9)],
    }


def events_of(run):
    return [(one.kind, one.time, one.bodies, one.positions.tolist(), one.velocities.tolist()) for one in run.events]


def same_frames(run, whole):
    """As many as it has."""
    for name in ("times", "positions", "velocities", "masses", "radii"):
        np.testing.assert_array_equal(getattr(run, name), getattr(whole, name)[: len(run)], err_msg=name)


def same_run(run, whole):
    assert len(run) == len(whole)
    same_frames(run, whole)
    assert events_of(run) == events_of(whole)
    assert run.report == whole.report
    for ours, theirs in ((run, whole), (run.final, whole.final)):
        assert (ours.names, ours.ids.tolist(), ours.units) == (theirs.names, theirs.ids.tolist(), theirs.units)
    np.testing.assert_array_equal(run.final.state_vector(), whole.final.state_vector())


def stop_at(fraction, error=KeyboardInterrupt):
    """For `progress`."""

    def progress(done):
        if done >= fraction:
            raise error

    return progress


def python(code, *arguments, **options):
    paths = os.pathsep.join(filter(None, [str(Path(__file__).parent), os.environ.get("PYTHONPATH")]))
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    command = [sys.executable, "-c", code, *map(str, arguments)]
    return subprocess.Popen(command, env=os.environ | {"PYTHONPATH": paths}, **pipes, **options)
