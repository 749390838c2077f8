import os

import pytest
from hypothesis import settings

os.environ["MPLBACKEND"] = "Agg"
settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")

FIXED = ["rk4", "leapfrog", "kick-drift", "drift-kick", "euler"]


@pytest.fixture(params=["gauss", "wisdom-holman", *FIXED])
def method(request):
    return request.param


@pytest.fixture(params=FIXED)
def fixed(request):
    return request.param
