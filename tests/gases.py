"""Bodies with size, and what plain NumPy says of them."""

import numpy as np

import periapse as pa


def gas(count, cover=0.2, dim=2, seed=0, spread=0.3):
    """Radii about 1 and mixed masses, apart on a shaken lattice, with no gravity. Also the box that holds them."""
    rng = np.random.default_rng(seed)
    side, radii = int(np.ceil(count ** (1 / dim))), rng.uniform(1 - spread, 1 + spread, count)
    spacing = max((np.pi * (1 if dim == 2 else 4 / 3) / cover) ** (1 / dim), 2.01 * (1 + spread))
    cells = rng.permutation(np.indices([side] * dim).reshape(dim, -1).T)[:count]
    x = (cells + 0.5) * spacing + rng.uniform(-1, 1, (count, dim)) * (spacing / 2 - radii[:, None])
    system = pa.System(None, x, rng.normal(size=(count, dim)), radii=radii, density=1, G=0)
    return system, pa.Box(0, side * spacing)


def gaps(system):
    """Between the surfaces of each pair, over the sum of their radii."""
    i, j = np.triu_indices(len(system), 1)
    return np.linalg.norm(system.positions[i] - system.positions[j], axis=1) / (system.radii[i] + system.radii[j]) - 1


def billiards(system, until, restitution=1.0):
    """Every pair, one contact after another, with no gravity. It gives the contacts and the final x and v."""
    x, v, m, time, contacts = system.positions.copy(), system.velocities.copy(), system.masses, 0.0, []
    i, j = np.triu_indices(len(m), 1)
    while True:
        d, u = x[j] - x[i], v[j] - v[i]
        b, c = np.vecdot(d, u), np.vecdot(d, d) - (system.radii[i] + system.radii[j]) ** 2
        with np.errstate(invalid="ignore", divide="ignore"):
            waits = c / (np.sqrt(b * b - np.vecdot(u, u) * c) - b)
        waits[~((b < 0) & np.isfinite(waits))] = np.inf
        k = waits.argmin()
        if time + waits[k] > until:
            return contacts, x + (until - time) * v, v
        x, time, p, q = x + waits[k] * v, time + waits[k], i[k], j[k]
        normal = (x[q] - x[p]) / np.linalg.norm(x[q] - x[p])
        impulse = -(1 + restitution) * (u[k] @ normal) / (1 / m[p] + 1 / m[q]) * normal
        v[p], v[q] = v[p] - impulse / m[p], v[q] + impulse / m[q]
        contacts.append((time, (p, q)))


def falling_pair(**options):
    return pa.System([1, 1], [[-3, 0], [3, 0]], radii=1, names=["left", "right"], **options)
