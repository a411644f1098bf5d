"""What a node is started with. Each setting is a ROS parameter; `armbridge serve`'s options give the defaults."""

from pathlib import Path
from typing import Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from bridge.cli.options import choose_backend, record_folder
from bridge.contract import Tier
from bridge.errors import ArmbridgeError


class Settings(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, coerce_numbers_to_str=True)

    scene: str = Field("sponge", description="Simulation: a built-in scene's name, or an MJCF file.")
    robot: str = Field("ur5e", description="Simulation: ur5e, ur3e, ur10e, panda, or an MJCF or URDF file.")
    seed: int = Field(1, ge=0, lt=2**63, description="Simulation: draws the scene and the sensors' errors.")
    sensors: str = Field("ideal", description="Simulation: ideal, realistic or field sensors.")
    realtime: bool = Field(False, description="Simulation: time passes as on the wall, not only inside tools.")
    viewer: bool = Field(False, description="Simulation: open MuJoCo's viewer. Implies realtime.")
    cell: str = Field("", description="A cell file: drive that robot, not the simulation.")
    cell_wait: float = Field(0.0, ge=0, description="Seconds to wait for the cell file to be written.")
    record: str = Field("", description="A new folder for the record. Empty: one under runs/.")
    record_frames: float = Field(0.0, ge=0, le=60, description="Colour frames a second to record during motion.")
    tier: Tier = Field("T2", description="The tools to open: T0, T1 or T2.")
    planner: Literal["builtin", "moveit"] = Field("builtin", description="Plans free motion: builtin or moveit.")
    lease: float = Field(10.0, ge=0, description="Seconds that a client without heartbeats keeps control.")
    state_rate: float = Field(50.0, ge=1, le=500, description="Hz of joint_states, tf, wrench and clock.")
    camera_rate: float = Field(5.0, ge=0.1, le=60, description="Hz of the images and point clouds.")
    web: bool = Field(False, description="Serve the operator's page.")
    supervised: bool = Field(False, description="Hold each motion until it is approved on the page. Implies web.")
    web_host: str = Field("127.0.0.1", description="The page's address. Beyond loopback it needs a token.")
    web_port: int = Field(8765, ge=0, le=65535, description="The page's port; 0 takes a free one.")

    @classmethod
    def checked(cls, **values: Any) -> Self:
        try:
            return cls(**values)
        except ValidationError as error:
            problem = error.errors()[0]
            said = problem["msg"].removeprefix("Input ")
            raise ArmbridgeError(f"{problem['loc'][0]} is {problem['input']!r}; it {said}") from error

    def declared_on(self, node: Any) -> Self:
        """Declare the parameters, and take the values that launch or --ros-args gave them."""
        from rcl_interfaces.msg import ParameterDescriptor

        values = {}
        for name, field in type(self).model_fields.items():
            # pydantic judges the types, because ROS would refuse `lease:=5` for want of a decimal point.
            about = ParameterDescriptor(description=field.description, read_only=True, dynamic_typing=True)
            values[name] = node.declare_parameter(name, getattr(self, name), about).value
        return self.checked(**values)

    def run(self) -> tuple[str, dict[str, Any]]:
        """The target and the options for `open_gate`."""
        simulation = self.model_dump(include={"scene", "robot", "seed", "sensors", "realtime", "viewer"})
        target, options = choose_backend(_path(self.cell), **simulation)
        record = record_folder(_path(self.record), "ros")
        return target, {**options, "record": record, **self.model_dump(include={"record_frames", "tier", "lease"})}


def _path(text: str) -> Path | None:
    return Path(text).expanduser() if text else None  # a shell leaves the ~ in record:=~/run alone
