"""The experiments on the circuit board."""

import contextlib
from collections.abc import Iterator

import numpy as np
from scipy.integrate import solve_ivp
from scipy.optimize import brentq, curve_fit, root_scalar
from scipy.special import wrightomega

from bridge.geometry import Array

from .technician import Technician

V1, V2, AMMETER, PROBE = "V1 voltmeter", "V2 voltmeter", "mA ammeter", "LOG probe"
VOLTMETER_OHMS, PROBE_OHMS = 1e7, 1e6


@contextlib.contextmanager
def built(lab: Technician, **sockets: str) -> Iterator[None]:
    """Seat a block in each socket, and put them all back afterwards."""
    for socket, block in sockets.items():
        lab.seat(block, socket, reverse=block.endswith("LED") and lab.is_reversed(block))
    yield
    for block in sockets.values():
        lab.seat(block)


def magnitudes(lab: Technician, *meters: str) -> Array:
    """Which way round a meter lies does not matter."""
    return np.abs(lab.read(*meters))


def resistor_blackbox(lab: Technician) -> None:
    """Voltmeter across X, ammeter outside both."""
    with built(lab, AB1=AMMETER, BD1="X resistor", BD2=V1):
        lab.press("supply")
        volts, milliamperes = magnitudes(lab, "V1", "ammeter")
        lab.press("supply")
    lab.report(resistance=1 / (milliamperes / 1000 / volts - 1 / VOLTMETER_OHMS))


def battery_emf(lab: Technician) -> None:
    """The voltage with no load, and with a measured current."""
    with built(lab, AD1=V1):
        lab.press("battery")
        (unloaded,) = magnitudes(lab, "V1")
        with built(lab, AB1=AMMETER, BD1="10 resistor"):
            volts, milliamperes = magnitudes(lab, "V1", "ammeter")
            lab.press("battery")
    lab.report(emf=unloaded, resistance=1000 * (unloaded - volts) / milliamperes)


def rc_capacitance(lab: Technician) -> None:
    """Charge from the supply, and log the discharge."""
    with built(lab, AD1="C capacitor", AD2="4k7 resistor", AD3=PROBE):
        lab.press("logger", "supply", "supply")
        lab.wait(5.0)
        lab.press("logger")
        log = lab.log()
        level = np.abs(log.values)
        falling = np.flatnonzero(
            (level < 0.97 * level.max()) & (level > 0.3) & (np.arange(len(level)) > level.argmax())
        )
        times, volts = lab.samples(log, falling[:30])
    lab.report(capacitance=-1e6 * (1 / 4700 + 1 / PROBE_OHMS) / np.polyfit(times, np.log(np.abs(volts)), 1)[0])


def led_planck(lab: Technician) -> None:
    """Through one resistor the voltages lie on a line in one over the wavelength, though the currents differ."""
    known, volts = ("465", "590", "660"), []
    with built(lab, AB1="1k resistor", BD1=V1):
        lab.press("supply")
        for label in (*known, "X"):
            with built(lab, BD3=f"{label} LED"):
                volts += [*magnitudes(lab, "V1")]
        lab.press("supply")
    lab.report(wavelength=1 / float(np.polyval(np.polyfit(volts[:-1], 1 / np.array(known, float), 1), volts[-1])))


def circuit_blackbox3(lab: Technician) -> None:
    """Feed B through a known resistor and log it from the start. Its first and last voltages tell the network."""
    series = "4k7 resistor"
    with built(lab, AB1=series, BD1=PROBE, AD1=V1):
        lab.press("logger", "supply")
        lab.wait(5.0)
        (supply,) = magnitudes(lab, "V1")
        log = lab.log()
        times, volts = lab.samples(log, np.flatnonzero(np.abs(log.values) > 0.1)[:60])
        first, last, seconds = _relaxation(times - times[0], np.abs(volts))
        # The probe loads the feed, which makes it a slightly weaker source.
        feed = 1 / (1 / 4700 + 1 / PROBE_OHMS)
        open_circuit = supply * feed / 4700
        at_first, at_last = (feed * one / (open_circuit - one) for one in (first, last))
        found: dict[str, float | str]
        if not seconds:
            lab.seat(V1, "CD1")
            lower = magnitudes(lab, "V1")[0] / last * at_last
            found = {"network": "divider", "R1": at_last - lower, "R2": lower}
        elif last > 0.97 * open_circuit:
            found = {"network": "lowpass", "R1": at_first, "C1": 1e6 * seconds / (feed + at_first)}
        else:
            conductance = 1 / (at_last - at_first) + 1 / (feed + at_first)
            found = {"network": "lead", "R1": at_last - at_first, "R2": at_first, "C1": 1e6 * seconds * conductance}
        lab.press("supply", "logger")
        if found["network"] == "lowpass":
            lab.seat(series, "CD1")
        if seconds:
            lab.wait(2.0)
    lab.report(**found)


def _relaxation(times: Array, volts: Array) -> tuple[float, float, float]:
    """The first and the final voltage, and the time constant, which is 0 if nothing changes."""
    if np.ptp(volts) < 0.01:
        return volts.mean(), volts.mean(), 0.0

    def curve(time: Array, first: float, last: float, seconds: float) -> Array:
        return last + (first - last) * np.exp(-time / seconds)

    return tuple(curve_fit(curve, times, volts, (volts[0], volts[-1], 1.0))[0])


def rectifier_supply(lab: Technician) -> None:
    """Log each capacitor with the final load. The decay gives its capacitance, and the mean the diodes' ideality."""
    records = {}
    with built(lab, AD1="820 resistor", AD2=PROBE):
        for name in ("C1", "C2", "C3"):
            with built(lab, AD3=f"{name} capacitor"):
                lab.press("supply", "logger", "supply", "logger")  # it discharges before it is taken out
                records[name] = np.abs(lab.samples(lab.log(), np.arange(0, 100, 2))[1])
    load, farads = 1 / (1 / 820 + 1 / PROBE_OHMS), {}
    for name, volts in records.items():
        decay = np.roll(volts, -int(volts.argmax()))[5:27]
        farads[name] = -2e-4 / load / np.polyfit(np.arange(len(decay)), np.log(decay), 1)[0]
    final = min((name for name, volts in records.items() if _margin(volts) > 0), key=farads.__getitem__)
    mean = records[final].mean()
    ideality = root_scalar(lambda n: _output(n, farads[final], load).mean() - mean, x0=1.5, x1=1.9, xtol=1e-3).root
    limits = {
        name: brentq(lambda ohms, one: _margin(_output(ideality, one, ohms)), 150, 3300, (one,), rtol=5e-4)
        for name, one in farads.items()
    }
    lab.report(**limits, capacitor=final, mean=mean, ripple=np.ptp(records[final]))


def _margin(volts: Array) -> float:
    return min(volts.mean() - 9.3, 0.65 - np.ptp(volts))


def _output(ideality: float, farads: float, ohms: float) -> Array:
    """The card's circuit, through half a cycle of its steady state."""
    thermal, times = 2 * ideality * 0.02569, np.linspace(0, 0.01, 101)

    def change(time: float, volts: Array) -> Array:
        forward = 12 * np.sin(100 * np.pi * time) - volts
        return (thermal / 10 * wrightomega(np.log(1e-7 / thermal) + forward / thermal) - volts / ohms) / farads

    starts = np.linspace(7, 11, 21)  # each is followed for half a cycle, to find the one that comes back to itself
    curves = solve_ivp(change, (0, 0.01), starts, t_eval=times, max_step=2e-4, rtol=1e-5).y
    gains = curves[:, -1] - starts
    near = np.argsort(np.abs(gains))[:3]
    return np.polyfit(gains[near], curves[near], 2)[-1, 1:]
