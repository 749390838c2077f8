import numpy as np
import pytest
from support import Drag, binary, cloud, same_bits

import periapse as pa


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({}, "no end"),
        ({"until": np.nan}, "until is nan"),
        ({"until": np.inf}, "finite"),
        ({"until": 1e80}, "other units"),
        ({"until": 1, "G": 2}, "Set system.G"),
        ({"until": "10"}, "Give a number"),
        ({"until": 1, "steps": 5}, "Both `until` and `steps`"),
        ({"steps": -1}, "0 or more"),
        ({"steps": 2.5}, "whole number"),
        ({"until": 1, "method": "leapfrg"}, 'Did you mean "leapfrog".*auto, gauss, wisdom-holman, leapfrog, rk4'),
        ({"until": 1, "method": pa.methods.RK4}, "no method"),
        ({"until": 1, "method": "rk4"}, "needs a step. Give dt, such as dt = 0.01"),
        ({"until": 1, "method": "rk4", "dt": 0}, "dt is 0"),
        ({"until": -1, "method": "rk4", "dt": -0.1}, "to run backward"),
        ({"until": 1, "method": "rk4", "dt": 0.1, "tolerance": 1e-9}, "takes no tolerance"),
        ({"until": 1, "every": 0}, "every is 0"),
        ({"until": 1, "every": "steps"}, '"step"'),
        ({"until": 1, "every": 1, "times": [1]}, "Both"),
        ({"until": 1, "times": [0.5, 2]}, "outside the run"),
        ({"until": 1, "times": [0.5, 0.2]}, "out of order"),
        ({"times": 3}, "list of times"),
        ({"times": [[1], [2, 3]]}, "rows of one length"),
        ({"until": 1, "step": 0.1}, 'no setting "step". Did you mean "steps"'),
        ({"until": 1, "gravity": "tree"}, "no gravity"),
        ({"until": 1, "forces": Drag(1)}, "Give a list"),
        ({"until": 1, "forces": [pa.forces.Direct()]}, "twice"),
        ({"until": 1, "events": ["approach"]}, "Give a list"),
        ({"until": 1, "threads": 0}, "threads is 0"),
        ({"until": 1, "progress": "yes"}, "progress is"),
    ],
)
def test_a_bad_setting_names_its_cause(settings, message):
    with pytest.raises(pa.InputError, match=message):
        pa.simulate(binary(), **settings)


def test_a_scenario_with_two_ends_is_refused():
    with pytest.raises(pa.InputError, match="Both"):
        pa.simulate(pa.Scenario(binary(), {"until": 1, "steps": 5}))


def test_a_name_is_not_a_system():
    with pytest.raises(pa.InputError, match=r"periapse\.load"):
        pa.simulate("figure-eight", 1)


@pytest.mark.parametrize("scale", [1e70, 1e-70])
def test_numbers_beyond_the_range_are_refused(scale):
    with pytest.raises(pa.InputError, match="other units"):
        pa.simulate(pa.System([1, 1], scale * np.eye(2)), 1)


def test_the_automatic_choice_refuses_a_crowd():
    with pytest.raises(pa.InputError, match="leapfrog"):
        pa.simulate(cloud(5001), 1)


def test_keywords_override_a_scenario():
    scenario = pa.Scenario(binary(), {"method": "rk4", "dt": 0.1, "steps": 10, "every": 0.5})
    assert pa.simulate(scenario).times.tolist() == [0, 0.5, 1]
    assert pa.simulate(scenario, 2).report.steps == 20
    assert pa.simulate(scenario, dt=0.05).final.time == 0.5
    assert pa.simulate(scenario, times=[3]).times.tolist() == [3]
    assert pa.simulate(scenario, method=pa.methods.Leapfrog(dt=0.01)).final.time == 0.1


def test_a_scenarios_fixed_steps_are_a_length_of_time_to_gauss():
    scenario = pa.Scenario(binary(), {"method": "drift-kick", "dt": 1, "steps": 20})
    assert pa.simulate(scenario, method="gauss").final.time == 20


def test_a_scenarios_tolerance_belongs_to_its_method():
    scenario = pa.Scenario(binary(), {"method": "gauss", "tolerance": 1e-8, "until": 1})
    assert pa.simulate(scenario, method="rk4", dt=0.01).report.steps == 100


def test_names_and_objects_are_the_same_methods():
    for name, made, settings in (
        ("RK4", pa.methods.RK4, {"dt": 0.1}),
        ("gauss", pa.methods.Gauss, {"tolerance": 1e-7}),
    ):
        run = pa.simulate(binary(), 5, method=made(**settings), gravity=pa.forces.Direct())
        same_bits(run.final, pa.simulate(binary(), 5, method=name, **settings).final)
