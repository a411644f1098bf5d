"""What can be wrong with the arm, and what to do about it."""

from bridge.errors import DeviceFault

UNLOCK = "armbridge unlock --cell FILE"
RESTART = f"An operator runs: {UNLOCK} --power-on --gripper"
_MESSAGES = {
    "emergency_stop": f"An emergency stop is pressed. Release it once the cell is safe. {RESTART}",
    "safety_fault": "The controller's safety system reports a fault, a violation or recovery mode. See the pendant.",
    "protective_stop": "The arm is in a protective stop: it met resistance, or its watchdog fired on a lost link. "
    f"An operator checks the cell, then runs: {UNLOCK}",
    "safeguard_stop": "A safeguard, such as a door or a scanner, has stopped the arm. Clear it, then call again.",
    "arm_off": f"The arm is not powered with its brakes released. {RESTART}",
    "controller_restarted": f"The controller has restarted, and the arm is off. {RESTART}",
    "local_mode": "The controller is in local mode. Switch it to Remote Control, at the top right of the pendant.",
    "program_running": "Another program is running or paused on the controller. Stop it on the pendant, or close "
    "the bridge that runs it.",
    "program_stopped": "The bridge's program on the controller was stopped, and the arm with it. Call again.",
    "speed_slider": "The controller holds the arm's speed at zero. Raise the speed slider on the pendant.",
    "path_deviation": "The arm did not keep up with its path, and was stopped. Check the pendant's speed limits.",
    "bridge_stalled": "The bridge fell silent during a motion, so the arm was stopped. Call again.",
    "bad_trajectory": "The trajectory does not start where the arm is, or exceeds its speed. Nothing was sent.",
    "registers_in_use": "Another client holds the controller's RTDE registers. Close it, or disable EtherNet/IP, "
    "PROFINET and MODBUS under Installation > Fieldbus.",
}


def fault(code: str) -> DeviceFault:
    return DeviceFault(code, _MESSAGES[code])


def link_lost(address: str, how: str) -> DeviceFault:
    message = (
        f"There is no link to the controller at {address} ({how}). Check its cable and its address, and that it "
        "is on and not restarting. Then observe."
    )
    return DeviceFault("link_lost", message, state_known=False)


def driver_failed(how: str) -> DeviceFault:
    message = f"The ur_rtde process failed ({' '.join(how.split())}). Observe, which starts a new one."
    return DeviceFault("driver_failed", message, state_known=False)
