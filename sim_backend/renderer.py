"""An OpenGL context with a model's meshes and textures in it. The last one is kept, as a sweep's scenes are alike."""

import atexit
import contextlib
import os
import queue
import sys
import threading
import zlib
from collections.abc import Callable
from concurrent.futures import Future
from importlib import import_module
from typing import Any, TypeVar

import mujoco

from bridge.errors import ArmbridgeError

from .detail import coarser_meshes, fewer_divisions

Outcome = TypeVar("Outcome")

# All of a model that MuJoCo's context is made from, but for the settings in `vis` and the planes.
ASSETS = (
    *(f"mesh_{part}" for part in ("vert", "face", "normal", "facenormal", "texcoord", "facetexcoord", "facenum")),
    *("mesh_texcoordadr", "mat_texid", "mat_texuniform", "mat_texrepeat", "hfield_data", "hfield_size", "hfield_nrow"),
    *("tex_data", "tex_type", "tex_width", "tex_nchannel", "tex_colorspace", "skin_face", "skin_texcoord"),
)


class Renderer:
    """An OpenGL context belongs to one thread, so all that uses `context` is handed to `run`."""

    context: Any = None
    _gl: Any = None
    _assets: object = None

    def __init__(self) -> None:
        self._jobs: queue.SimpleQueue[tuple[Future[Any], Callable[[], Any]] | None] = queue.SimpleQueue()
        self._thread = threading.Thread(target=self._serve, name="armbridge-render", daemon=True)
        self._thread.start()

    @classmethod
    def of(cls, model: mujoco.MjModel, coarse: tuple[str, ...]) -> "Renderer":
        """No other thread may be using the model. Meshes whose names begin as in `coarse` lose detail."""
        try:
            renderer = _idle.pop()
        except IndexError:
            renderer = cls()
        try:
            renderer.run(lambda: renderer._load(model, coarse))
        except BaseException:
            renderer.close()
            raise
        return renderer

    def run(self, job: Callable[[], Outcome]) -> Outcome:
        outcome: Future[Outcome] = Future()
        self._jobs.put((outcome, job))
        return outcome.result()

    def upload_texture(self, model: mujoco.MjModel, texture: int) -> None:
        """For use inside `run`."""
        self._assets = None
        mujoco.mjr_uploadTexture(model, self.context, texture)

    def release(self) -> None:
        """Leave it for the next model."""
        _close_idle()
        _idle.append(self)

    def close(self) -> None:
        self.run(self._free)
        self._jobs.put(None)
        self._thread.join()

    def _serve(self) -> None:
        while task := self._jobs.get():
            _carry_out(*task)
            del task  # it holds a model

    def _load(self, model: mujoco.MjModel, coarse: tuple[str, ...]) -> None:
        if self._gl is None:
            self._gl = _open_gl_context(model.vis.global_.offwidth, model.vis.global_.offheight)
            atexit.unregister(_close_at_exit)
            atexit.register(_close_at_exit)  # only now, so that it runs before MuJoCo shuts EGL down
        with fewer_divisions(model):
            if (assets := (_fingerprint(model), coarse)) == self._assets:
                return
            if self.context is not None:
                self.context.free()
            with coarser_meshes(model, coarse):
                self.context, self._assets = mujoco.MjrContext(model, mujoco.mjtFontScale.mjFONTSCALE_50), assets
        mujoco.mjr_setBuffer(mujoco.mjtFramebuffer.mjFB_OFFSCREEN, self.context)
        self.context.readDepthMap = mujoco.mjtDepthMap.mjDEPTH_ZEROFAR

    def _free(self) -> None:
        for held in (self.context, self._gl):
            if held is not None:
                held.free()


_idle: list[Renderer] = []
_inherited: list[Renderer] = []  # a forked child has none of their threads, and must not free them


def _close_idle() -> None:
    try:
        while True:
            _idle.pop().close()
    except IndexError:
        pass


def _close_at_exit() -> None:
    with contextlib.suppress(Exception):  # another user of EGL, such as robosuite, may have shut it down already
        _close_idle()


def _disown_idle() -> None:
    _inherited.extend(_idle)
    _idle.clear()


os.register_at_fork(after_in_child=_disown_idle)


def _carry_out(outcome: Future[Outcome], job: Callable[[], Outcome]) -> None:
    try:
        outcome.set_result(job())
    except BaseException as error:
        outcome.set_exception(error)


def _fingerprint(model: mujoco.MjModel) -> object:
    planes = model.geom_type == mujoco.mjtGeom.mjGEOM_PLANE
    arrays = [*(getattr(model, name) for name in ASSETS), model.geom_size[planes], model.geom_matid[planes]]
    return [(array.shape, zlib.crc32(array)) for array in arrays], repr(model.vis), model.stat.extent


def _open_gl_context(width: int, height: int) -> Any:
    """EGL needs no display, so it is the default on Linux whatever MuJoCo chose when it was imported."""
    choice = os.environ.get("MUJOCO_GL") or ("egl" if sys.platform == "linux" else "")
    try:
        module = import_module(f"mujoco.{choice}") if choice in ("egl", "osmesa") else mujoco
        context = module.GLContext(width, height)
        context.make_current()
    except Exception as error:
        raise ArmbridgeError(
            f"the cameras cannot render ({' '.join(str(error).split())}). On Debian or Ubuntu, run: "
            "sudo apt-get install libegl1 libgl1 libgl1-mesa-dri"
        ) from error
    return context
