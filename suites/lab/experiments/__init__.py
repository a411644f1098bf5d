"""One module for each experiment."""

from ..experiment import Study
from .airtrack_collision import AirtrackCollision
from .battery import Battery
from .battery_emf import BatteryEmf
from .beam_compliance import BeamCompliance
from .calorimetry_specific_heat import CalorimetrySpecificHeat
from .capacitor import Capacitor
from .circuit_blackbox3 import CircuitBlackbox3
from .coupled_modes import CoupledModes
from .dye import Dye
from .dye_absorptivity import DyeAbsorptivity
from .grating import Grating
from .grating_wavelength import GratingWavelength
from .hooke_dynamic_k import HookeDynamicK
from .hooke_k import HookeK
from .incline import Incline
from .incline_friction import InclineFriction
from .kinetics_crystal_violet import KineticsCrystalViolet
from .led_planck import LedPlanck
from .lens import Lens
from .lens_focal import LensFocal
from .optical_relay import OpticalRelay
from .pendulum import Pendulum
from .pendulum_g import PendulumG
from .plate_index import PlateIndex
from .projectile_landing import ProjectileLanding
from .rc_capacitance import RcCapacitance
from .rectifier_supply import RectifierSupply
from .resistor_blackbox import ResistorBlackbox
from .rod_expansion import RodExpansion
from .slit_width import SlitWidth
from .spectro_basic import SpectroBasic
from .spectro_mixture import SpectroMixture
from .spring import Spring
from .thermistor import Thermistor
from .thermistor_beta import ThermistorBeta
from .titration import Titration
from .titration_basic import TitrationBasic
from .titration_weak_acid import TitrationWeakAcid
from .torsion_centroid import TorsionCentroid
from .torsion_inertia import TorsionInertia

_INTRODUCTORY: list[type[Study]] = [
    Spring,
    Pendulum,
    Incline,
    Capacitor,
    Battery,
    Lens,
    Grating,
    Thermistor,
    Dye,
    Titration,
]
_THIRTY: list[type[Study]] = [
    HookeK,
    PendulumG,
    CoupledModes,
    HookeDynamicK,
    TorsionInertia,
    AirtrackCollision,
    InclineFriction,
    RcCapacitance,
    ResistorBlackbox,
    LedPlanck,
    LensFocal,
    GratingWavelength,
    TorsionCentroid,
    ProjectileLanding,
    BeamCompliance,
    CircuitBlackbox3,
    RectifierSupply,
    SpectroBasic,
    TitrationBasic,
    SpectroMixture,
    TitrationWeakAcid,
    KineticsCrystalViolet,
    OpticalRelay,
    CalorimetrySpecificHeat,
    SlitWidth,
    PlateIndex,
    BatteryEmf,
    ThermistorBeta,
    RodExpansion,
    DyeAbsorptivity,
]
EXPERIMENTS = {experiment.name: experiment for experiment in (*_INTRODUCTORY, *_THIRTY)}
