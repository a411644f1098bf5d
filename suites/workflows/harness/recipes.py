"""The practice tasks, and the held-out ones, whose steps are worded as those of their practice tasks are."""

from dataclasses import dataclass

from ..control import close_cabinet, counter_to_drawer, microwave_to_counter, open_fridge, steps, turn_on_stove
from ..control.kitchen import Kitchen
from ..control.steps import Recipe, Step


def fill_tray(kitchen: Kitchen) -> list[Step]:
    tray = kitchen.tray()
    return [steps.put_in(kitchen.grocery(), tray.name)]


def fill_pot(kitchen: Kitchen) -> list[Step]:
    pot = kitchen.add_stove().pot
    return [steps.put_in_pot(kitchen.grocery(), pot)]


def work_drawer(kitchen: Kitchen) -> list[Step]:
    drawer = kitchen.drawer()
    return [steps.open_drawer(drawer), steps.shut_drawer(drawer)]


def _sort_groceries(kitchen: Kitchen) -> list[Step]:
    trays = [kitchen.tray().name for _ in range(2)]
    return [steps.put_in(kitchen.grocery(), trays[number % 2]) for number in range(3)]


def _heat_soup(kitchen: Kitchen) -> list[Step]:
    stove = kitchen.add_stove()
    return [steps.put_in_pot(kitchen.grocery(), stove.pot), steps.turn_on(stove)]


def _stow_groceries(kitchen: Kitchen) -> list[Step]:
    drawer = kitchen.drawer()
    stowing = [steps.put_in(kitchen.grocery(), drawer) for _ in range(2)]
    return [steps.open_drawer(drawer), *stowing, steps.shut_drawer(drawer)]


def _start_dinner(kitchen: Kitchen) -> list[Step]:
    return close_cabinet(kitchen) + _heat_soup(kitchen)


def _serve_from_microwave(kitchen: Kitchen) -> list[Step]:
    microwave = kitchen.appliance("microwave", stocked=True)
    serving = steps.take_out(kitchen.can_in(microwave), microwave, kitchen.plate())
    return [steps.open_door(microwave), serving, steps.shut_door(microwave, undoes=True)]


def _cook_from_fridge(kitchen: Kitchen) -> list[Step]:
    fridge, stove = kitchen.appliance("fridge", stocked=True), kitchen.add_stove()
    serving = steps.take_out(kitchen.can_in(fridge), fridge, kitchen.plate())
    return [steps.open_door(fridge), serving, steps.shut_door(fridge, undoes=True), steps.turn_on(stove)]


@dataclass(frozen=True)
class Activity:
    name: str
    practice: tuple[Recipe, ...]
    held_out: Recipe


DOORS = open_fridge, close_cabinet, microwave_to_counter
ACTIVITIES = (
    Activity("easy_sorting", (fill_tray, fill_pot), _sort_groceries),
    Activity("easy_cooking", (fill_tray, fill_pot, turn_on_stove), _heat_soup),
    Activity("medium_stowing", (fill_tray, work_drawer, counter_to_drawer), _stow_groceries),
    Activity("medium_dinner", (close_cabinet, fill_tray, turn_on_stove), _start_dinner),
    Activity("hard_microwave", DOORS, _serve_from_microwave),
    Activity("hard_fridge", (*DOORS, turn_on_stove), _cook_from_fridge),
)
