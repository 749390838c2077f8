import time

import h5py
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from samples import FINITE, facts, read_or_refused, sample
from support import cloud

import periapse as pa
from periapse.formats import gadget

UNITS = {"UnitLength_in_cm": 3.085678e21, "UnitMass_in_g": 1.989e43, "UnitVelocity_in_cm_per_s": 1e5}


def snapshot(path, shift=0, parameters=UNITS, **header):
    """Two halo particles with their mass in the table, and a star with its own."""
    with h5py.File(path, "w") as file:
        usual = {"NumPart_ThisFile": [0, 2, 0, 0, 1, 0], "MassTable": [0, 0.5, 0, 0, 0, 0], "Time": 1.5}
        file.create_group("Header").attrs.update(usual | header)
        file.create_group("Parameters").attrs.update(parameters)
        for kind, count in ((1, 2), (4, 1)):
            file[f"PartType{kind}/Coordinates"] = np.full((count, 3), kind + shift + 0.1, np.float32)
            file[f"PartType{kind}/Velocities"] = np.full((count, 3), -kind, np.float32)
        file["PartType4/Masses"] = np.float32([0.25])
    return path


@pytest.fixture
def path(tmp_path):
    return tmp_path / "snap.hdf5"


def test_masses_types_and_G(path):
    system = gadget.read(snapshot(path)).system
    assert (system.masses.tolist(), system.time, system.positions[2, 0]) == ([0.5, 0.5, 0.25], 1.5, np.float32(4.1))
    assert {name: rows.tolist() for name, rows in system.groups.items()} == {"halo": [0, 1], "stars": [2]}
    np.testing.assert_allclose(system.G, 6.6743e-8 * 1.989e43 / 3.085678e21 / 1e10, rtol=1e-6)
    assert gadget.read(snapshot(path, parameters=UNITS | {"GravityConstantInternal": 1.0})).system.G == 1


def test_G_is_never_guessed(path):
    snapshot(path, parameters={})
    with pytest.raises(pa.InputError, match="neither its units nor G"):
        gadget.read(path)
    assert (gadget.read(path, G=2).system.G, gadget.read(path, units="SI").system.G) == (2, 6.6743e-11)


def test_any_part_gives_the_whole_snapshot(tmp_path):
    header = {"NumFilesPerSnapshot": 2, "NumPart_Total": [0, 4, 0, 0, 2, 0]}
    first, second = (snapshot(tmp_path / f"snap_007.{k}.hdf5", 10 * k, **header) for k in range(2))
    assert gadget.read(second).system.positions[:, 0].round().tolist() == [1, 1, 11, 11, 4, 14]
    snapshot(second, Time=2.0, **header)
    with pytest.raises(pa.InputError, match=r"007\.1\.hdf5: Its Time differs"):
        gadget.read(first)
    second.unlink()
    with pytest.raises(pa.InputError, match=r"snap_007\.1\.hdf5 is missing"):
        gadget.read(first)


@pytest.mark.parametrize(
    ("header", "message"),
    [
        ({"parameters": UNITS | {"ComovingIntegrationOn": 1}}, "cosmological"),
        ({"Redshift": 2.0}, "cosmological"),
        ({"Omega0": 0.3, "BoxSize": 100.0}, "cosmological"),
        ({"NumPart_ThisFile": [0, 10**12]}, r"shape \(2, 3\), but the header calls for \(1000000000000, 3\)"),
        ({"NumPart_ThisFile": [10**12]}, "PartType0, which is missing"),
        ({"NumPart_ThisFile": [0, 2]}, "PartType4/Coordinates has shape"),
        ({"NumPart_Total": [0, 10**12]}, "claims 1,000,000,000,000 bodies in all, but holds 3"),
        ({"NumFilesPerSnapshot": 10**12}, "is missing"),
        ({"MassTable": [0, 0]}, "PartType1 has no Masses"),
        ({"Time": "noon"}, "Time is"),
    ],
)
def test_a_header_that_cannot_be_honoured(path, header, message):
    snapshot(path, **header)
    began = time.process_time()
    with pytest.raises(pa.InputError, match=message):
        gadget.read(path)
    assert time.process_time() - began < 1


@pytest.mark.parametrize("chunks", [None, (1000, 3)])
def test_a_dataset_that_was_never_written(path, chunks):
    with h5py.File(snapshot(path, NumPart_ThisFile=[10**12]), "r+") as file:
        file.create_dataset("PartType0/Coordinates", (10**12, 3), "f4", chunks=chunks)
    with pytest.raises(pa.InputError, match="claims 1,000,000,000,000 rows"):
        gadget.read(path)


@pytest.mark.parametrize("kind", ["link", "group", "virtual", "raw"])
def test_no_other_file_is_read(path, tmp_path, kind):
    other, name = str(snapshot(tmp_path / "other.hdf5")), "PartType1" + "/Coordinates" * (kind != "group")
    with h5py.File(snapshot(path), "r+") as file:
        del file[name]
        if kind == "virtual":
            layout = h5py.VirtualLayout((2, 3), "f4")
            layout[:] = h5py.VirtualSource(other, name, (2, 3))
            file.create_virtual_dataset(name, layout)
        elif kind == "raw":
            file.create_dataset(name, (2, 3), "f4", external=[(other, 0, 24)])
        else:
            file[name] = h5py.ExternalLink(other, name)
    with pytest.raises(pa.InputError, match="other file"):
        gadget.read(path)


def test_a_file_cut_anywhere_is_refused(path):
    whole = snapshot(path).read_bytes()
    for size in range(0, len(whole), 499):
        path.write_bytes(whole[:size])
        assert not gadget.recognises(path)
        with pytest.raises(pa.InputError, match="cut short"):
            gadget.read(path)


_ODD = st.sampled_from([-1, 0.5, np.nan, 1e308, "text", [], [1, 2], [[1, 2], [3, 4]], True, h5py.Empty("f8")])
_KEYS = ["NumPart_ThisFile", "NumPart_Total", "MassTable", "Time", "NumFilesPerSnapshot", "Redshift", *UNITS]


@given(st.dictionaries(st.sampled_from(_KEYS), _ODD, min_size=1, max_size=2))
def test_any_header_is_read_or_refused(tmp_path_factory, header):
    path = snapshot(tmp_path_factory.getbasetemp() / "odd.hdf5", **header)
    assert read_or_refused(lambda path, _: gadget.read(path), path, str(path))


@given(
    st.lists(st.tuples(st.none() | st.text(min_size=1), *[FINITE] * 3), unique_by=lambda row: row[0], max_size=4),
    st.sampled_from([None, "SI", "kpc, kpc s/km, 1e10 Msun"]),
    st.sampled_from([2, 3]),
    st.sampled_from([[None] * 4, ["halo", "halo", "disk/thin", "stars"], ["disk", "halo", None, "A/b"]]),
    FINITE,
)
def test_every_bit_comes_back(tmp_path_factory, rows, units, dim, groups, G):
    system = pa.System(units=units, dim=dim, time=G, softening=abs(G))
    system.G = G
    for name, m, x, v in rows:
        system.add(name, mass=m, position=[x] * dim, velocity=[v] * dim, radius=abs(x), pinned=m > 1)
    system, path = system.regrouped(groups[: len(rows)]), tmp_path_factory.getbasetemp() / "back.hdf5"
    assert gadget.write(system, path) == []
    assert facts(gadget.read(path).system) == facts(system)


def test_pynbody_reads_it_with_its_units(path):
    pynbody = pytest.importorskip("pynbody")
    system = cloud(5, units="pc Myr Msun", time=30).regrouped(["halo"] * 3 + ["stars"] * 2)
    gadget.write(system, path)
    snap = pynbody.load(str(path))
    assert (len(snap.dm), len(snap.star), snap.properties["time"].in_units("Myr")) == (3, 2, pytest.approx(30))
    np.testing.assert_array_equal(snap["pos"], system.positions)
    for name, unit, ours in (
        ("pos", "pc", "positions"),
        ("vel", "pc Myr^-1", "velocities"),
        ("mass", "Msol", "masses"),
    ):
        np.testing.assert_allclose(snap[name].in_units(unit), getattr(system, ours), rtol=1e-3)


def test_the_real_galaxy_is_near_equilibrium_under_its_G():
    system = gadget.read(sample("gadget/gadget4_galaxy_snapshot_000.hdf5")).system
    assert ({name: len(rows) for name, rows in system.groups.items()}, system.softening) == (
        {"halo": 40_000, "disk": 20_000},
        1,
    )
    m, x = system.masses[::60] * 60, system.positions[::60]
    r = np.linalg.norm(x[:, None] - x, axis=2)[pairs := np.triu_indices(len(m), 1)]
    assert 2 * system.kinetic_energy() / (system.G * np.sum(np.outer(m, m)[pairs] / r)) == pytest.approx(1, abs=0.2)


@pytest.mark.parametrize(
    "keys",
    [
        {"SofteningGas": 9.0, "SofteningHalo": 0.5, "SofteningStars": 0.1},
        {"SofteningComovingType0": 9.0, "SofteningComovingType1": 0.5},
        {"SofteningTypeOfPartType1": 2, "SofteningComovingType1": 9.0, "SofteningComovingType2": 0.5},
    ],
)
def test_the_softening_of_older_versions_and_of_arepo(path, keys):
    assert gadget.read(snapshot(path, parameters=UNITS | keys)).system.softening == 0.5


@pytest.mark.parametrize(("ids", "said"), [([1, 2], False), ([2, 1], True)])
def test_it_says_when_ids_are_lost(path, caplog, ids, said):
    with h5py.File(snapshot(path), "r+") as file:
        file["PartType1/ParticleIDs"], file["PartType4/ParticleIDs"] = ids, [3]
    gadget.read(path)
    assert ("ParticleIDs are not kept" in caplog.text) is said
