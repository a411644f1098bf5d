"""What a grasp is aimed at: a mark's object, the mark itself, an object by its id, or a previewed grasp."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from bridge.codes import Code
from bridge.config import CellConfig
from bridge.contract.skills import Grasp
from bridge.core.evidence import Mark
from bridge.errors import CannotDo
from bridge.geometry import Array, describe
from bridge.grasping.room import GraspCandidate
from bridge.grasping.sampling import GraspQuery, GraspSampler, GraspSamples, sampler_of
from bridge.perception.objects import Witnessed
from bridge.perception.segmentation import Part, Segmenter, segmenter_of
from bridge.perception.world import World
from bridge.steps.reaching import Target
from bridge.steps.refusing import NoGrasp

AT_THE_MARK = 0.005  # metres by which the pads may miss it
UNDER_THE_MARK = 0.03  # metres that the fingertips may reach past it


def aim_at(mark: Mark, request: Grasp, config: CellConfig) -> Target:
    target = Target(replace(mark, position=mark.on_surface), request.approach, request.jaw)
    if mark.object is not None:
        fallback = None if mark.grip else segmenter_of(config)
        neighbours = [mark.object.neighbours] if len(mark.object.neighbours) else []
        target = replace(target, segmenter=partial(_known_object, mark.object, fallback), neighbours=neighbours)
    if mark.grip is None:
        return replace(target, sampler=partial(_at_mark, sampler_of(config))) if request.at_mark else target
    if request.approach or request.jaw or request.at_mark:
        raise CannotDo(Code.BAD_REQUEST, f"{mark.id} is a whole grasp. Give it without approach, jaw and at_mark.")
    return replace(target, sampler=partial(_previewed, mark.grip))


def _known_object(
    known: Witnessed, fallback: Segmenter | None, world: World, point: Array, colour: Array, others: Sequence[Array]
) -> Iterator[Part]:
    """The points that its id stands for, unless an attempt has nudged it."""
    if fallback is None or known.sign_of_change(world.views) is None:
        yield known.in_world(world)
    if fallback is not None:
        yield from fallback(world, point, colour, others)


def _previewed(grip: GraspCandidate, _: GraspQuery) -> Iterator[GraspSamples]:
    """Its room is checked again. If it has none beside the object, the preview had a finger go under it."""
    poses, widths, overlaps, costs = (np.array([each]) for each in (grip.pose, grip.width, grip.overlap, 0.0))
    for undercut in (False, True):
        yield GraspSamples(poses, widths, overlaps, costs, undercut=np.array([undercut]))


def _at_mark(sampler: GraspSampler, query: GraspQuery) -> Iterator[GraspSamples]:
    """The sampler sees only what is near the mark, or it would pass over a grasp far from the centre of mass."""
    part, gripper = query.part, query.gripper
    is_near = np.linalg.norm((part.cloud.points - query.marked)[:, :2], axis=1) < gripper.max_width + AT_THE_MARK
    offered = kept = 0
    for samples in sampler(replace(query, part=Part(part.cloud[is_near], part.floor))):
        x, y, z = np.einsum("nij,ni->jn", samples.poses[:, :3, :3], query.marked - samples.poses[:, :3, 3])
        past = gripper.pad_tip + gripper.reach(samples.widths) - z
        is_there = (np.abs(x) < samples.widths / 2 + AT_THE_MARK) & (np.abs(y) < AT_THE_MARK)
        is_there &= (past > -AT_THE_MARK) & (past < UNDER_THE_MARK)
        offered, kept = offered + len(is_there), kept + int(is_there.sum())
        fields = {name: value[is_there] for name, value in vars(samples).items() if isinstance(value, np.ndarray)}
        yield replace(samples, **fields)
    if offered and not kept:
        message = f"No grasp has the mark at {describe(query.marked)} between the pads. Mark another part of the object"
        raise NoGrasp(Code.NO_GRASP, f"{message}, or leave at_mark out.", worth_a_look=False)
