import os
import shutil
import subprocess
import sys
from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import periapse
from periapse.compute.exact import two_sum
from periapse.compute.jit import kernel, specialised
from periapse.compute.lanes import dot, largest, rough_root, sqrt, total
from periapse.compute.spans import Doubles, transform, view
from periapse.compute.structs import Struct, struct


@struct
class Work(Struct):
    a: Doubles
    b: Doubles
    out: Doubles
    number: float


@specialised
def formula(width, dim):
    def formula(work: Work):
        a, b, out = view(work.a, width, dim), view(work.b, 1, dim), view(work.out, width, dim)
        for i in range(len(a)):
            out[i] = (a[i] - b[i]) / sqrt(dot(a[i], a[i]) + 2) * 3.0
        work.number = largest(a[0]) + dot(total(a[1]), b[0])

    return formula


@pytest.mark.parametrize(("width", "dim"), [(1, 2), (4, 3), (8, 3)])
def test_one_formula_serves_any_width_and_dimension(width, dim):
    random = np.random.default_rng(0)
    a, b = random.normal(size=(5, dim, width)), random.normal(size=(5, dim, 1))
    work = Work(a=a, b=b, out=np.zeros_like(a))
    formula(width, dim).function(work)
    np.testing.assert_allclose(work.out, 3 * (a - b) / np.sqrt((a * a).sum(axis=1, keepdims=True) + 2), rtol=1e-14)
    assert work.number == pytest.approx(a[0].max() + a[1].sum(axis=1) @ b[0, :, 0], rel=1e-13)


@kernel
def multiply(work: Work):
    view(work.out, 8, 2)[0] = transform(view(work.a, 8, 1), view(work.b, 8, 2), 1)
    work.number = rough_root(work.number, 14)


@given(st.floats(1e-300, 1e300))
def test_transform_is_a_matrix_product_and_rough_roots_are_near(number):
    random = np.random.default_rng(1)
    work = Work(a=random.normal(size=(8, 8)), b=random.normal(size=(2, 2, 8)), out=np.zeros((2, 8)), number=number)
    multiply.function(work)
    np.testing.assert_allclose(work.out, work.b[1] @ work.a, atol=1e-14)
    assert work.number == pytest.approx(number ** (1 / 14), rel=0.063)


@given(st.floats(-1e100, 1e100), st.floats(-1e100, 1e100))
def test_two_sum_loses_nothing(a, b):
    assert sum(map(Fraction, two_sum(a, b))) == Fraction(a) + Fraction(b)


def test_a_struct_refuses_arrays_that_kernels_would_misread():
    with pytest.raises(TypeError, match="float64"):
        Work(a=np.zeros(3, np.float32))
    with pytest.raises(TypeError, match="contiguous"):
        Work(a=np.zeros(6)[::2])


def test_allocated_fields_share_one_aligned_block():
    work = Work()
    block = work.allocate(a=8, b=3)
    block[:] = np.arange(11)
    assert block.ctypes.data % 64 == 0
    assert work.b.tolist() == [8, 9, 10]


def python(script, **environment):
    return subprocess.run([sys.executable, script], env=os.environ | environment, capture_output=True, text=True)


PROBE = """
import logging, numpy as np
from periapse.compute.jit import kernel
from periapse.compute.spans import Doubles, view
from periapse.compute.structs import Struct, struct
logging.basicConfig(); logging.getLogger("periapse").setLevel("INFO")
@struct
class Box(Struct):
    a: Doubles
@kernel
def second_eight(box: Box):
    view(box.a, 8, 1)[1] += 1.0
memory = np.zeros(16)
second_eight.function(Box(a=memory[:15]))
print(memory.sum())
"""


@pytest.fixture
def script(tmp_path):
    (tmp_path / "probe.py").write_text(PROBE)
    return tmp_path / "probe.py"


def test_bounds_are_checked_on_request_even_with_a_warm_cache(script):
    assert python(script, NUMBA_BOUNDSCHECK="0").stdout == "8.0\n"
    checked = python(script, NUMBA_BOUNDSCHECK="1")
    assert checked.stdout == "0.0\n"
    assert "out of bounds" in checked.stderr


def test_the_cache_is_reused_until_any_file_of_the_package_changes(script, tmp_path):
    package = shutil.copytree(Path(periapse.__file__).parent, tmp_path / "periapse", ignore=lambda *_: ["__pycache__"])
    assert ["Compiling" in python(script).stderr for _ in range(2)] == [True, False]
    with (package / "forces" / "direct.py").open("a") as file:
        file.write("# An edit elsewhere.\n")
    assert "Compiling" in python(script).stderr


def test_it_runs_with_nowhere_to_cache(script, tmp_path):
    (tmp_path / "__pycache__").write_text("A file, so no folder can have this name.")
    blocked = str(tmp_path / "__pycache__" / "cache")
    done = python(script, NUMBA_CACHE_DIR=blocked, XDG_CACHE_HOME=blocked, HOME=blocked, NUMBA_BOUNDSCHECK="0")
    assert done.stdout == "8.0\n"
