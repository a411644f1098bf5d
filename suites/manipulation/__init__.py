"""The manipulation suite."""

from dataclasses import replace
from functools import partial
from pathlib import Path

from bridge.evaluation import Suite, Task
from bridge.evaluation.task import Solver

from . import arranging, chores, contact, disturbed, posing, variants
from .reference import arranging as arranger
from .reference import chores as housekeeper
from .reference import contact as toucher
from .reference import posing as poser

__all__ = ["SUITE", "scanned_suite"]


def _task(group: str, draw: variants.Draw, reference: Solver, summary: str) -> Task:
    return Task(draw.__name__, summary, partial(variants.build, draw), variants.verify, reference, group=group)


SUITE = Suite(
    "manipulation",
    [
        _task("relations", arranging.put_in_tray, arranger.put_in_tray, "Put a thing in one of two trays."),
        _task("relations", arranging.put_beside, arranger.put_beside, "Stand a block on one side of a cylinder."),
        _task("relations", arranging.pick_by_height, arranger.pick_by_height, "Choose among blocks by height."),
        _task("stacking", arranging.stack_three, arranger.stack_three, "Build a tower of three blocks in order."),
        _task("stacking", arranging.uncover, arranger.uncover, "Fetch a block from under a cylinder."),
        _task("sorting", arranging.sort_by_colour, arranger.sort_by_colour, "Sort blocks into trays by colour."),
        _task("sorting", arranging.pick_by_weight, arranger.pick_by_weight, "Find the heavy one of three blocks."),
        _task("contact", contact.insert_peg, toucher.insert_peg, "Insert a peg into a close-fitting hole."),
        _task("contact", contact.push_disc, toucher.push_disc, "Push a disc that is too wide to grip onto a mark."),
        _task("drawer", contact.open_drawer, toucher.open_drawer, "Open a drawer."),
        _task("drawer", contact.stow_in_drawer, toucher.stow_in_drawer, "Stow two things in a drawer, and shut it."),
        _task("recovery", disturbed.block_is_moved, arranger.persevere, "Fetch a block that is pushed away."),
        _task("recovery", disturbed.tray_is_moved, arranger.persevere, "Put a block in a tray that is pushed away."),
        _task("poses", posing.stand_bottle, poser.stand_bottle, "Stand a lying bottle up."),
        _task("poses", posing.turn_over, poser.turn_over, "Turn a block upside down."),
        _task("poses", posing.pack_box, poser.pack_box, "Pack three cartons that fit one way only."),
        _task("poses", posing.hang_mug, poser.hang_mug, "Hang a mug on a peg."),
        _task("poses", posing.plug_in, poser.plug_in, "Push a plug into a socket in a side."),
        _task("pouring", chores.pour_beads, housekeeper.pour, "Empty a cup of beads into a bowl."),
        _task("pouring", chores.pour_part, housekeeper.pour, "Pour a stated mass of beads."),
        _task("doors", chores.open_lid, housekeeper.open_lid, "Open a lid to an angle."),
        _task("doors", chores.shut_door, housekeeper.shut_door, "Shut a door."),
        _task("doors", chores.stow_in_cupboard, housekeeper.stow_in_cupboard, "Open a cupboard, and stow a tin."),
        _task("surfaces", chores.wipe_board, housekeeper.wipe_board, "Wipe a stain off a sloping board."),
        _task("surfaces", chores.push_crate, housekeeper.push_crate, "Push a crate that is too wide to grip."),
    ],
    "Tabletop tasks for the simulated cell. Hidden scenes vary layout, light, sensor noise and calibration.",
)


def scanned_suite(folder: str | Path) -> Suite:
    """The tasks that a scanned object can take part in, each with one that the seed draws from a folder of meshes."""
    scans = Path(folder).expanduser().absolute()
    draws = arranging.put_in_tray, posing.stand_bottle, chores.stow_in_cupboard, chores.push_crate
    tasks = [replace(SUITE.task(draw.__name__), build=partial(variants.build, draw, scans=scans)) for draw in draws]
    return Suite("manipulation-scanned", tasks, "Tabletop tasks with the shapes and masses of scanned objects.")
