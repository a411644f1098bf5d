"""Does the report name the right first failure?

Each run is the demo's task in the simulation, with one camera, done by a scripted agent. One cause of failure is
planted. Around it the agent makes harmless mistakes and calls at random, and it carries on after the failure, as a
careless one does. A run counts as right only if the report names both the call and the stage of the plant.
"""

import contextlib
import tempfile

import mujoco
import numpy as np

import bridge
from benchmarks import results, shared
from bridge.demo.program import BLUE, YELLOW, find_patch
from bridge.errors import DeviceFault
from bridge.report import find_failure
from bridge.sim_backend import SimBackend
from bridge.sim_backend.model import MOUNTINGS

# Each cause, with the step of the task that it spoils and the stage that a person would name.
CAUSES = {
    "no depth at the pixel": ("mark", "perception"),
    "camera fails": ("observe", "device"),
    "object moved after it was marked": ("grasp", "perception"),
    "object taken as the fingers close": ("grasp", "grasp"),
    "operator denies": ("grasp", "permission"),
    "never grasped": ("place", "precondition"),
    "object pulled from the fingers": ("carry", "transport"),
    "operator stops": ("carry", "interruption"),
    "protective stop": ("carry", "device"),
    "agent opens the fingers": ("open", "decision"),
    "place out of reach": ("place", "planning"),
    "malformed place": ("place", "request"),
    "object knocked after release": ("place", "placement"),
    "set down in the wrong spot": (None, "decision"),
}
HARMLESS = [
    ("note", {"text": "Thinking."}),
    ("note", {}),
    ("wait", {"seconds": 0.05}),
    ("move_to", {"delta": (0, 0, 0.02), "preview": True}),
    ("move_to", {"position": (2, 0, 0.2), "preview": True}),
    ("solve_ik", {"position": (2, 0, 0.2)}),
]
FAR_AWAY = (0.9, 0.7, 0.05)


class Episode:
    def __init__(self, cause, seed, sensors):
        self.cause, self.random = cause, np.random.default_rng(seed)
        self.ids, self.step, self.sprung = {}, None, False
        self.sim = SimBackend("sponge", seed=seed, sensors=sensors, mountings=self.one_camera(), on_step=self.on_step)

    def one_camera(self):
        name = self.random.choice(["left", "right"])
        return {str(name): MOUNTINGS[name]}

    def play(self, folder):
        approver = (lambda call: self.step != "grasp") if self.cause == "operator denies" else None
        with bridge.connect(self.sim, record=folder, approver=approver, quiet=True) as self.cell:
            if self.cause == "camera fails":
                self.sim.cameras.capture = self.fault("camera_fault")
            with contextlib.suppress(StopIteration):  # with no picture, even a careless agent gives up
                self.do_the_task()
            self.cell.call("finish")

    def do_the_task(self):
        cause = self.cause
        seen = self.call("observe", "observe")
        camera, image = next(iter(seen.images.items()))
        pixels = [find_patch(image.rgb, image.depth, hue)[1] for hue in (YELLOW, BLUE)]
        if cause == "no depth at the pixel":
            pixels[0] = self.farthest_from_depth(image)
        sponge, tray = (
            self.call(step, "mark_point", observation=seen.id, camera=camera, pixel=pixel)
            for step, pixel in zip(("mark", "mark the tray"), pixels, strict=True)
        )
        self.slip_up("grab", point=sponge.id)
        if cause == "object moved after it was marked":
            self.move_sponge(FAR_AWAY)
            self.cell.call("wait", seconds=0.05)
        if cause != "never grasped":
            self.slip_up("grasp", mark=sponge.id)
            held = self.call("grasp", "grasp", point=sponge.id)
            if held.status != "ok":
                self.slip_up("gripper", width=0.08)
        self.call("carry", "move_to", delta=(0, 0, 0.08))
        if cause == "agent opens the fingers":
            self.call("open", "gripper", width=0.085)
        self.slip_up("place")
        target = {
            "place out of reach": {"position": (1.4, 0, 0)},
            "malformed place": {"position": "the tray"},
            "set down in the wrong spot": {"position": sponge.position},
        }.get(cause, {"point": tray.id})
        if self.call("place", "place", **target).status != "ok":
            self.slip_up("gripper", width=0.085)

    def call(self, step, tool, **arguments):
        self.step = step
        result = self.cell.call(tool, **arguments)
        self.ids[step], self.step = result.id, None
        if step not in ("observe", "mark"):  # a wait would outdate the observation that is being marked
            name, harmless = HARMLESS[self.random.integers(len(HARMLESS))]
            self.slip_up(name, **harmless)
        return result

    def slip_up(self, tool, **arguments):
        if self.random.random() < 0.5:
            self.cell.call(tool, **arguments)

    def on_step(self, model, data):
        if self.sprung or self.step != CAUSES[self.cause][0]:
            return
        phase = self.cell.transport.activity.phase
        actions = {
            ("object taken as the fingers close", "close"): lambda: self.move_sponge(FAR_AWAY),
            ("object pulled from the fingers", "move"): lambda: self.move_sponge(FAR_AWAY),
            ("object knocked after release", "withdraw"): lambda: self.move_sponge(FAR_AWAY),
            ("operator stops", "move"): lambda: self.cell.transport.latch("operator"),
            ("protective stop", "move"): self.stop_protectively,
        }
        if action := actions.get((self.cause, phase)):
            self.sprung = True
            action()

    def stop_protectively(self):
        self.sim.check_ready = self.fault("protective_stop")
        self.sim.check_ready()

    def move_sponge(self, position):
        self.sim.data.joint(self.sim.model.body("sponge").jntadr[0]).qpos[:3] = position
        mujoco.mj_forward(self.sim.model, self.sim.data)

    @staticmethod
    def farthest_from_depth(image):
        from scipy.ndimage import distance_transform_edt

        gaps = distance_transform_edt(image.depth == 0)
        return [int(each) for each in np.unravel_index(gaps.argmax(), gaps.shape)[::-1]]

    @staticmethod
    def fault(code):
        def fail(*_):
            raise DeviceFault(code, "Planted.")

        return fail


def main():
    options = shared.parser(__doc__, 100).parse_args()
    with results.Run("blame", options) as run:
        for seed in results.seeds(options):
            cause = list(CAUSES)[seed % len(CAUSES)]
            episode, (step, stage) = Episode(cause, seed, options.sensors), CAUSES[cause]
            with tempfile.TemporaryDirectory() as folder:
                episode.play(folder)
                found = find_failure(folder)
            planted, named = (episode.ids.get(step), stage), found and (found.call, found.stage)
            run.add(seed=seed, cause=cause, planted=planted, named=named, right=named == planted)


if __name__ == "__main__":
    main()
