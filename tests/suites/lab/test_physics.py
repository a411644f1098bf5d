"""The shared benches against closed forms and solvers that their models do not use, and what mishaps do.

What MuJoCo moves is checked in test_thirty.py, where textbook formulas must recover the drawn parameters from it.
"""

import math

import numpy as np
import pytest
from pytest import approx
from scipy.integrate import cumulative_trapezoid, solve_ivp
from scipy.optimize import brentq

from bridge.suites.lab.apparatus.glass import Fringes
from bridge.suites.lab.experiments import beam_compliance, calorimetry_specific_heat, kinetics_crystal_violet
from bridge.suites.lab.experiments.rectifier_supply import least_load, waveform
from bridge.suites.lab.experiments.thermistor_beta import kilohms
from bridge.suites.lab.platforms.network import Diode, Network, Resistor, Source
from bridge.suites.lab.platforms.rail import Layout
from bridge.suites.lab.platforms.titrating import acidity
from support.armless import Armless


def steady(*elements):
    return Network(elements).solve(np.zeros(0), math.inf)


def test_an_unbalanced_wheatstone_bridge_agrees_with_thevenin():
    arms = Resistor(0, 1, 100), Resistor(1, 3, 200), Resistor(0, 2, 300), Resistor(2, 3, 150)
    potentials = steady(Source(0, 3, 6, 1e-4, 1), *arms, Resistor(1, 2, 50))
    assert potentials[1] - potentials[2] == approx((4 - 2) * 50 / (50 + 200 / 3 + 100), rel=1e-5)


def test_a_diode_follows_shockleys_law_and_blocks_the_other_way():
    amperes = brentq(lambda i: 0.05 * math.log1p(i / 1e-18) + 1010 * i - 5, 1e-9, 1)
    feed = Source(0, 3, 5, 1e-4, 1), Resistor(0, 1, 1000)
    assert steady(*feed, Diode(1, 3, 1e-18, 0.05, 10, 0))[1] == approx(5 - 1000 * amperes, abs=1e-5)
    assert steady(*feed, Diode(3, 1, 1e-18, 0.05, 10, 0))[1] == approx(5, abs=1e-5)


def test_the_boards_rectifier_agrees_with_an_adaptive_integrator_and_with_the_rule_of_thumb():
    lab = Armless("rectifier_supply")
    for block, socket in (("820 resistor", "AD1"), ("C1 capacitor", "AD2")):
        lab.seat(block, socket)
    lab.press("supply")
    lab.wait(0.3)
    hidden = lab.experiment.hidden
    volts = waveform(hidden["C1"] * 1e-6, hidden["820"], hidden["ideality"])
    assert lab.experiment.trace[:100, 0] == approx(volts[1:], abs=0.003)
    assert 0.65 < np.ptp(volts) / (volts.mean() / (100 * 820 * hidden["C1"] * 1e-6)) < 0.9


@pytest.mark.parametrize("ideality", [1.4, 2.0])
def test_the_middle_capacitor_always_meets_the_specification_and_the_smallest_never(ideality):
    assert least_load(0.82 * 240e-6, ideality) < 800 < 840 < least_load(1.18 * 100e-6, ideality)


def test_a_short_pulls_the_supply_down_to_its_limit():
    lab = Armless("resistor_blackbox")
    lab.seat("V1 voltmeter", "AD1")
    lab.seat("mA ammeter", "AD2")
    lab.press("supply")
    assert np.abs(lab.peek("V1", "ammeter")) == approx([0.1, 100], rel=0.01)
    assert lab.experiment.fault("V1") == "the supply was at its current limit"


def test_an_ammeter_across_the_battery_blows_its_fuse():
    lab = Armless("battery_emf")
    hidden = lab.experiment.hidden
    hidden.values["emf"] = 9.0
    lab.seat("mA ammeter", "AD1")
    lab.press("battery")
    assert lab.peek("ammeter") == [approx(0, abs=0.002)]
    assert lab.experiment.unsafe() == "the ammeter's fuse was blown"


@pytest.mark.parametrize("name", ["led_planck", "circuit_blackbox3", "rectifier_supply"])
def test_blocks_put_anywhere_make_some_circuit(name):
    lab, random = Armless(name), np.random.default_rng(0)
    sockets = [key for key, piece in lab.pieces.items() if "A socket" in piece.words]
    blocks = [key for key, piece in lab.pieces.items() if "holder labelled" in piece.words]
    for block, socket in zip(random.permutation(blocks)[:10], random.permutation(sockets), strict=False):
        lab.data.joint(block).qpos[:3] = lab.apparatus[socket].floor
    lab.wait(0.1)
    lab.press("supply")
    assert len(lab.experiment.circuit.wiring) >= 9
    assert np.abs(lab.experiment.potentials).max() < 12


def test_liquid_is_lost_when_a_cuvette_tips_or_overflows_or_is_not_there():
    lab = Armless("spectro_basic")
    lab.press("water")
    lab.seat("K1 cuvette", "dispenser")
    lab.press(*["water"] * 5)
    lab.data.joint("X cuvette").qpos[:] = (0.5, 0.5, 0.013, 0.707, 0.707, 0, 0)
    lab.wait(0.1)
    assert (lab.apparatus["K1 cuvette"].volume, lab.apparatus["X cuvette"].volume) == (approx(4), 0)
    assert lab.bench.out_of_order() == [
        "1 mL was run onto the bench",
        "1 mL was spilled from the K1 cuvette",
        "2.5 mL was spilled from the X cuvette",
    ]


def test_an_unmixed_cuvette_does_not_count_and_stray_light_limits_a_dark_one():
    lab = Armless("dye_absorptivity")
    lab.press("lamp")
    lab.seat("K1 cuvette", "dispenser")
    lab.press(*["stock"] * 8, "water")
    lab.seat("K1 cuvette", "well")
    assert lab.experiment.fault("absorbance") == "the cuvette was not mixed"
    lab.experiment.hidden.values.update({"dye height": 1e6, "dye peak": 400, "baseline": 0, "baseline slope": 0})
    assert lab.peek("absorbance") == [approx(-math.log10(0.003), abs=0.01)]


@pytest.mark.parametrize(("m", "n"), [(1, 2), (2, 1)])
def test_the_dye_fades_by_its_rate_law(m, n):
    hidden = {"pace": 0.03, "dye_order": str(m), "hydroxide_order": str(n)}
    k, hydroxide = 0.03 / 1e-5 ** (m - 1) / 0.02**n, 0.2 / 4
    left = solve_ivp(lambda _, c: -k * c**m * hydroxide**n, (0, 9), [8e-6], rtol=1e-9, atol=1e-16).y[0, -1]
    assert kinetics_crystal_violet.faded(hidden, 8e-6, (("alkali", 1), ("water", 3)), 9) == approx(left, rel=1e-6)


def test_acidity_has_its_textbook_values():
    assert acidity([(0.01, -6)], 0) == approx(2, abs=1e-6)
    assert acidity([(0.1, 4.76)], 0.05) == approx(4.76, abs=0.001)
    assert acidity([(0.05, 4.76)], 0.05) == approx(7 + (4.76 + math.log10(0.05)) / 2, abs=0.001)


def test_two_lenses_image_as_the_thin_lens_equation_says_twice():
    relay = Armless("optical_relay").experiment
    hidden, place, size = relay.hidden, 0.0, 1.0
    for label, rider in (("P", 90), ("Q", 260)):
        before = rider + hidden[f"{label} offset"] - place
        after = 1 / (1 / hidden[f"{label} focal length"] - 1 / before)
        place, size = place + before + after, -size * after / before
    assert relay.rays(hidden, Layout(("P", "Q"), (90, 260, place))) == approx((size, 0, place), abs=1e-9)


def test_a_block_moves_the_image_as_snells_law_says():
    bench = Armless("plate_index").experiment
    bare, shifted = (bench.rays(bench.hidden, Layout(("L", block), (160, 230, 330)))[2] for block in (None, "G"))
    inside = math.asin(math.sin(1e-3) / bench.hidden["index"])
    assert shifted - bare == approx(40 * (1 - math.tan(inside) / math.tan(1e-3)), abs=1e-3)


def test_the_fringes_are_dark_where_the_slits_wavelets_cancel():
    lab = Armless("slit_width")
    lab.seat("S slit", "mount 1")
    lab.press("lamp")
    light, dark = lab.experiment.light(lab.experiment.hidden, lab.experiment.setting())
    assert isinstance(light, Fringes)
    places = np.array([dark[order] for order in (-3, -1, 1, 2)])
    sources = (np.arange(400) / 400 - 0.5)[:, None] * lab.experiment.hidden["width"] / 1000
    paths = np.hypot(places - light.middle - sources, light.distance) / 632.8e-6
    assert np.abs(np.exp(2j * np.pi * paths).mean(0)).max() < 0.002
    drawn = lab.apparatus["glass"].brightness(200, 1, 0.05)[0]
    assert drawn[np.rint(2000 + places / 0.05).astype(int)].max() < 15 < 250 < drawn.max()


def test_the_beam_sags_as_its_curvature_adds_up():
    x = np.linspace(0, 0.4, 4001)
    slope = 2 * 0.3 / 700 + cumulative_trapezoid(2 * np.maximum(0.3 - x, 0) / 40, x, initial=0)
    sags = [beam_compliance.sag({"bending": 40, "clamp": 700}, at, 0.3, 2) for at in (0.1, 0.4)]
    assert sags == approx(cumulative_trapezoid(slope, x, initial=0)[[1000, 4000]], rel=1e-5)


def test_the_calorimeter_follows_its_balance_of_heat():
    def change(_, rises):
        flow = 50 * (rises[1] - rises[0])
        return flow / 458.6 - rises[0] / 200, -flow / 80

    hidden = {"conductance": 50, "insulation": 200, "specific_heat": 0.4}
    rises = solve_ivp(change, (0, 4), (2, 70), rtol=1e-9).y[:, -1]
    assert calorimetry_specific_heat.mixed(hidden, 1, 2, 70, 4) == approx(rises, rel=1e-5)


def test_the_thermistor_is_warmed_by_the_power_that_it_takes():
    resistance = kilohms({"R25": 10, "B": 4000, "dissipation": 2e-3}, 25, 4e-4)
    warming = 1 / (1 / 298.15 + math.log(resistance / 10) / 4000) - 298.15
    assert warming == approx(1000 * resistance * 4e-4**2 / 2e-3, rel=1e-4)
