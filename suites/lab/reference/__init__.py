"""Reference solvers. They know the task card and the contract, and import nothing of the benches."""

from bridge.evaluation.task import Solver

from . import chemistry, circuits, electricity, heat, mechanics, motion, optics, photometry, rail, thermal, titrations
from .technician import solver

# Each is named for its experiment.
METHODS = (
    circuits.rc_capacitance,
    circuits.resistor_blackbox,
    circuits.led_planck,
    circuits.circuit_blackbox3,
    circuits.rectifier_supply,
    circuits.battery_emf,
    motion.hooke_k,
    motion.pendulum_g,
    motion.coupled_modes,
    motion.hooke_dynamic_k,
    motion.torsion_inertia,
    motion.airtrack_collision,
    motion.incline_friction,
    motion.torsion_centroid,
    motion.projectile_landing,
    motion.beam_compliance,
    photometry.spectro_basic,
    photometry.spectro_mixture,
    photometry.kinetics_crystal_violet,
    photometry.dye_absorptivity,
    rail.lens_focal,
    rail.grating_wavelength,
    rail.optical_relay,
    rail.slit_width,
    rail.plate_index,
    thermal.calorimetry_specific_heat,
    thermal.thermistor_beta,
    thermal.rod_expansion,
    titrations.titration_basic,
    titrations.titration_weak_acid,
)

SOLVERS: dict[str, Solver] = {
    "spring": mechanics.spring,
    "pendulum": mechanics.pendulum,
    "incline": mechanics.incline,
    "capacitor": electricity.capacitor,
    "battery": electricity.battery,
    "lens": optics.lens,
    "grating": optics.grating,
    "thermistor": heat.thermistor,
    "dye": chemistry.dye,
    "titration": chemistry.titration,
    **{method.__name__: solver(method) for method in METHODS},
}
