"""The cameras port in simulation: colour and depth in one OpenGL pass, with no GPU needed."""

from collections.abc import Callable, Mapping, Sequence

import mujoco
import numpy as np

from bridge.errors import ArmbridgeError
from bridge.geometry import Array
from bridge.ports import Frame

from .detail import out_of_view
from .field import FieldCamera, losses_by_geom
from .options import FAR, NEAR
from .physics import Plant
from .renderer import Outcome, Renderer
from .sensors import StereoCamera, stereo_depth

GEOM, NO_SHAPE = int(mujoco.mjtObj.mjOBJ_GEOM), int(mujoco.mjtGeom.mjGEOM_NONE)


def image_size(model: mujoco.MjModel) -> tuple[int, int]:
    """The width and height of every camera's images."""
    return model.vis.global_.offwidth, model.vis.global_.offheight


def intrinsics_of(model: mujoco.MjModel, camera: str) -> Array:
    width, height = image_size(model)
    focal = height / 2 / float(np.tan(np.radians(model.camera(camera).fovy[0]) / 2))
    return np.array([[focal, 0, (width - 1) / 2], [0, focal, (height - 1) / 2], [0, 0, 1]])


class SimCameras:
    def __init__(
        self, physics: Plant, stereo: Mapping[str, StereoCamera | FieldCamera], seed: int, coarse: tuple[str, ...] = ()
    ) -> None:
        """Cameras not named in `stereo` are ideal. Meshes whose names begin as in `coarse` lose detail."""
        self._physics, self._stereo, self._seed = physics, stereo, seed
        self._model = physics.model
        self._losses = losses_by_geom(self._model)
        self._snapshot = mujoco.MjData(self._model)
        self._scene = mujoco.MjvScene(self._model, maxgeom=self._model.ngeom + 2000)
        for effect in (mujoco.mjtRndFlag.mjRND_SHADOW, mujoco.mjtRndFlag.mjRND_REFLECTION):
            self._scene.flags[effect] = False
        self._options = mujoco.MjvOption()
        self._options.sitegroup[:] = 0
        self._renderer, self._open = Renderer.of(self._model, coarse), True

    def capture(self, names: Sequence[str]) -> dict[str, Frame]:
        return self._run(lambda: self._capture(names))

    def capture_colour(self, names: Sequence[str]) -> dict[str, Array]:
        """The same colour images, without the cost of a sensor's errors in depth."""
        return self._run(lambda: self._capture_colour(names))

    def upload_texture(self, texture: int) -> None:
        """Call after changing `model.tex_data`, as a display does."""
        self._run(lambda: self._renderer.upload_texture(self._model, texture))

    def draw_sites(self, group: int) -> None:
        """No site is drawn unless its group is named here."""
        self._options.sitegroup[group] = 1

    def close(self) -> None:
        if self._open:
            self._open = False
            self._renderer.release()

    def _run(self, job: Callable[[], Outcome]) -> Outcome:
        if not self._open:  # the renderer may be another backend's by now
            raise ArmbridgeError("the cameras are closed")
        return self._renderer.run(job)

    def _capture(self, names: Sequence[str]) -> dict[str, Frame]:
        tick = self._take_snapshot()
        return {name: self._frame(name, tick) for name in names}

    def _capture_colour(self, names: Sequence[str]) -> dict[str, Array]:
        self._take_snapshot()
        return {name: self._colour(name) for name in names}

    def _take_snapshot(self) -> int:
        """A copy of the state is rendered, so that looking can never alter the simulation. Returns its tick."""
        with self._physics.lock:
            tick = self._physics.ticks
            for field in ("qpos", "mocap_pos", "mocap_quat"):
                getattr(self._snapshot, field)[:] = getattr(self._physics.data, field)
        for stage in (mujoco.mj_kinematics, mujoco.mj_comPos, mujoco.mj_camlight, mujoco.mj_flex, mujoco.mj_tendon):
            stage(self._model, self._snapshot)
        return tick

    def _frame(self, name: str, tick: int) -> Frame:
        rgb, depth = self._colour(name), self._depth()
        intrinsics, camera = intrinsics_of(self._model, name), self._stereo.get(name)
        if isinstance(camera, FieldCamera):
            depth = camera.measure(depth, rgb, self._material_losses(name), intrinsics[0, 0], tick)
        elif camera is not None:
            depth = stereo_depth(depth, intrinsics[0, 0], camera, self._seed, name, tick)
        return Frame(rgb, depth, intrinsics)

    def _material_losses(self, name: str) -> Array | None:
        """For each pixel, the share that its surface loses by being shiny or clear. None if no surface is."""
        if not self._losses.any():
            return None
        flags = [int(mujoco.mjtRndFlag.mjRND_SEGMENT), int(mujoco.mjtRndFlag.mjRND_IDCOLOR)]
        self._scene.flags[flags] = True
        segments = self._colour(name) @ np.array([1, 2**8, 2**16])
        self._scene.flags[flags] = False
        losses = np.zeros(self._scene.ngeom + 1, np.float32)
        for drawn in self._scene.geoms[: self._scene.ngeom]:
            if drawn.objtype == GEOM and drawn.segid >= 0:
                losses[drawn.segid + 1] = self._losses[drawn.objid]
        return losses.take(segments, mode="clip")

    def _colour(self, name: str) -> Array:
        """Draws a camera's view."""
        model, scene, (width, height) = self._model, self._scene, image_size(self._model)
        camera = mujoco.MjvCamera()
        camera.type, camera.fixedcamid = mujoco.mjtCamera.mjCAMERA_FIXED, model.camera(name).id
        mujoco.mjv_updateScene(model, self._snapshot, self._options, None, camera, mujoco.mjtCatBit.mjCAT_ALL, scene)
        unseen = out_of_view(model, self._snapshot, camera.fixedcamid, width / height).tolist()
        for drawn in scene.geoms[: scene.ngeom]:
            if drawn.objtype == GEOM and unseen[drawn.objid]:
                drawn.type = NO_SHAPE
        viewport, rgb = mujoco.MjrRect(0, 0, width, height), np.empty((height, width, 3), np.uint8)
        mujoco.mjr_render(viewport, scene, self._renderer.context)
        mujoco.mjr_readPixels(rgb, None, viewport, self._renderer.context)
        return rgb[::-1].copy()

    def _depth(self) -> Array:
        """Of the view that was drawn last."""
        width, height = image_size(self._model)
        reversed_z = np.empty((height, width), np.float32)
        mujoco.mjr_readPixels(None, reversed_z, mujoco.MjrRect(0, 0, width, height), self._renderer.context)
        depth = reversed_z[::-1] * (FAR - NEAR)
        depth += NEAR
        np.divide(NEAR * FAR, depth, out=depth)
        depth[reversed_z[::-1] <= 0] = 0
        return depth
