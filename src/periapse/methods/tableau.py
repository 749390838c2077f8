"""The coefficients of Gauss-Legendre collocation with eight stages, worked out to 40 digits."""

from decimal import Decimal, localcontext
from math import comb
from typing import Any

import numpy as np
from numpy.polynomial import legendre, polynomial
from numpy.typing import NDArray

from periapse.compute.spans import Doubles
from periapse.compute.structs import Struct, struct

STAGES = 8
Exact = NDArray[np.object_]


@struct
class Tableau(Struct):
    """Each matrix is stored by columns and acts on the accelerations at the stages.

    Rounding the coefficients to float64 would make the energy drift, so `*_low` holds what that rounding leaves out.
    """

    nodes: Doubles
    nodes_low: Doubles
    kick: Doubles
    """The weights b, which give the change in velocity."""
    kick_low: Doubles
    drift: Doubles
    """The weights b (1 - c), which give the change in position."""
    drift_low: Doubles
    last_mode: Doubles
    """Weights that give the coefficient of the highest Legendre polynomial."""
    once: Doubles
    """The Runge-Kutta matrix, which integrates once and gives the stages' velocities."""
    twice: Doubles
    """Its square, which gives their positions. Integrating the polynomial twice would not be symplectic."""
    powers_at_start: Doubles
    """Gives the acceleration as a power series about the step's start, in units of the step."""
    powers_at_end: Doubles
    powers_once: Doubles
    """Column k is the integral of the k-th power, from 0 to each node."""
    powers_twice: Doubles


def _decimals(floats: NDArray[Any]) -> Exact:
    return np.array([Decimal(value) for value in floats.tolist()])


def _nodes() -> Exact:
    """The roots of the Legendre polynomial on [0, 1]: NumPy's, polished by Newton's method."""
    series = np.array([Decimal((-1) ** k * comb(STAGES, k) * comb(STAGES + k, k)) for k in range(STAGES + 1)])
    roots = (_decimals(legendre.leggauss(STAGES)[0]) + 1) / 2
    for _ in range(2):
        roots -= polynomial.polyval(roots, series) / polynomial.polyval(roots, series[1:] * np.arange(1, STAGES + 1))
    return np.asarray(roots)


def _to_powers(nodes: Exact) -> Exact:
    """The matrix from values at the nodes to a power series: column j is the j-th Lagrange polynomial."""
    columns = []
    for j, node in enumerate(nodes):
        series = np.array([Decimal(1)])
        for other in np.delete(nodes, j):
            series = np.convolve(series, np.array([-other, Decimal(1)])) / (node - other)
        columns.append(series)
    return np.array(columns).T


def _left_out(exact: Exact) -> Exact:
    return np.asarray(exact - _decimals(exact.astype(float)))


def _rounded_without_bias(matrix: Exact, nodes: Exact) -> Doubles:
    """Each row's three smallest entries, which have the finest floats, absorb the errors that the others make on 1, c
    and c². Plain rounding makes a circular orbit's energy drift by 4e-19 a turn."""
    rounded, moments = matrix.astype(float), np.vander(nodes.astype(float), 3, increasing=True).T
    for row, exact in zip(rounded, matrix, strict=True):
        smallest = np.abs(row).argsort()
        for free in (3, 2, 1):
            errors = (exact - _decimals(row)).astype(float)
            row[smallest[:free]] += np.linalg.solve(moments[:free, smallest[:free]], moments[:free] @ errors)
    return rounded


def _tableau() -> Tableau:
    with localcontext(prec=40):
        c = _nodes()
        orders = np.arange(1, STAGES + 1).astype(object)
        to_powers = _to_powers(c)
        once = (c[:, None] ** orders / orders) @ to_powers
        b = (Decimal(1) / orders) @ to_powers
        highest = legendre.legval(2 * c.astype(float) - 1, [0] * (STAGES - 1) + [2 * STAGES - 1])
        exact = {
            "nodes": c,
            "nodes_low": _left_out(c),
            "kick": b,
            "kick_low": _left_out(b),
            "drift": b * (1 - c),
            "drift_low": _left_out(b * (1 - c)),
            "last_mode": b.astype(float) * highest,
            "once": once,
            "twice": _rounded_without_bias(once @ once, c),
            "powers_at_start": to_powers,
            "powers_at_end": _to_powers(c - 1),
            "powers_once": c[:, None] ** orders / orders,
            "powers_twice": c[:, None] ** (orders + 1) / (orders * (orders + 1)),
        }
    tableau = Tableau()
    block = tableau.allocate(**{name: values.size for name, values in exact.items()})
    block[:] = np.concatenate([values.T.ravel() for values in exact.values()])
    return tableau


TABLEAU = _tableau()
