"""A scene's compiler, solver and display settings are global. Here they are kept off the robot and cameras."""

from pathlib import PureWindowsPath

import mujoco
import numpy as np

ARENA = 256 * 2**20  # bytes of address space for contacts and constraints; only what is used takes memory
FEW_GEOMS = 100  # for which MuJoCo's own estimate of that serves
GRAVITY_TOLERANCE = 0.2  # m/s^2: a rounded or local value is kept
# The cell sets these whatever the scene says, and says so in its manual.
THE_CELLS = ("timestep", "integrator", "cone", "impratio")
# These act on nothing of the robot's.
THE_SCENES = ("magnetic", "sdf_initpoints", "sdf_iterations")
HARMLESS_FLAGS = int(mujoco.mjtEnableBit.mjENBL_ENERGY)


def fit_settings(spec: mujoco.MjSpec) -> list[str]:
    """Put back MuJoCo's defaults wherever the tools rely on them. Returns the physics settings that were set aside."""
    plain = mujoco.MjSpec()
    _fit_compiler(spec, plain)
    for group in ("global_", "headlight", "map", "quality"):
        _reset(getattr(spec.visual, group), getattr(plain.visual, group))
    _reset(spec.stat, plain.stat)
    spec.nconmax, spec.njmax, spec.nstack = plain.nconmax, plain.njmax, plain.nstack
    spec.memory = ARENA if spec.memory != plain.memory or len(spec.geoms) > FEW_GEOMS else plain.memory
    option = spec.option
    flags = [
        name.partition("_")[2].lower()
        for bits, given in (
            (mujoco.mjtDisableBit, option.disableflags),
            (mujoco.mjtEnableBit, option.enableflags & ~HARMLESS_FLAGS),
        )
        for name, bit in bits.__members__.items()
        if "_" in name and given & int(bit)
    ]
    option.disableflags, option.enableflags = 0, option.enableflags & HARMLESS_FLAGS
    option.disableactuator &= ~1  # the robot's actuators are in group 0
    kept = [*THE_CELLS, *THE_SCENES, "enableflags", "disableactuator"]
    if np.linalg.norm(option.gravity - plain.option.gravity) < GRAVITY_TOLERANCE and not any(option.gravity[:2]):
        kept.append("gravity")
    return _reset(option, plain.option, kept) + [f"the flag {flag}" for flag in flags]


def _fit_compiler(spec: mujoco.MjSpec, plain: mujoco.MjSpec) -> None:
    """Most of the compiler's settings stay with the elements that were written under them. These do not."""
    compiler = spec.compiler
    compiler.fusestatic, compiler.conflict = False, plain.compiler.conflict
    if spec.strippath:
        for asset in (*spec.meshes, *spec.textures, *spec.hfields, *spec.skins):
            asset.file = PureWindowsPath(asset.file).name  # it parts at either slash, as MuJoCo does
        for texture in spec.textures:
            texture.cubefiles = [PureWindowsPath(file).name for file in texture.cubefiles]
        spec.strippath = False
    if compiler.discardvisual:
        spec.discard_visual()
        compiler.discardvisual = False
    if (total := compiler.settotalmass) > 0:
        compiler.settotalmass = -1
        scale = total / max(spec.compile().body_mass.sum(), mujoco.mjMINVAL)
        for body in spec.bodies:
            body.mass *= scale
            body.inertia, body.fullinertia = scale * body.inertia, scale * body.fullinertia
        for geom in spec.geoms:
            geom.mass, geom.density = scale * geom.mass, scale * geom.density
        compiler.boundmass, compiler.boundinertia = scale * compiler.boundmass, scale * compiler.boundinertia


def _reset(settings: object, defaults: object, kept: list[str] | None = None) -> list[str]:
    """Returns the names of those that differed."""
    changed = []
    for name in dir(defaults):
        if not name.startswith("_") and name not in (kept or ()):
            default = getattr(defaults, name)
            if not np.array_equal(getattr(settings, name), default, equal_nan=True):
                setattr(settings, name, default)
                changed.append(name)
    return changed
