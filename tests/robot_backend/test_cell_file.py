import math
from datetime import datetime
from pathlib import Path

import numpy as np
import pytest

import bridge
from bridge.calibration_file import Calibration
from bridge.errors import ArmbridgeError
from bridge.motion.kinematics import Kinematics
from bridge.motion.robot import RobotVolume
from bridge.robot_backend.cell_file import CellFile, load_cell_file
from bridge.sim_backend.model import HOME, MOUNTINGS

EXAMPLE = Path(__file__).parents[2] / "examples" / "cell.yaml"
FILLED_IN = EXAMPLE.read_text().replace("  address:", "  address: 127.0.0.2", 1)


@pytest.fixture
def load(tmp_path):
    def load(old="", new="", text=FILLED_IN, encoding="utf-8"):
        assert old in text
        (tmp_path / "cell.yaml").write_bytes(text.replace(old, new, 1).encode(encoding))
        return load_cell_file(tmp_path / "cell.yaml")

    return load


def test_the_example_has_no_address():
    with pytest.raises(ArmbridgeError, match=r"line \d+: robot.address is missing"):
        bridge.connect("robot", cell=EXAMPLE)


def test_the_example_shows_every_key_and_the_defaults(load):
    example = load()
    least = CellFile.model_validate(
        {"robot": {"address": "127.0.0.2"}, "cameras": {"left": example.cameras["left"].model_dump(mode="json")}}
    )
    assert all(f"\n{key}:" in FILLED_IN for key in set(CellFile.model_fields) - {"camera_relay"})
    for section in ("robot", "tool", "gripper", "limits", "workspace", "table"):
        assert getattr(example, section) == getattr(least, section)
    assert least.to_config().limits.speed == 0.2


def test_the_example_describes_the_simulated_cell(load):
    for name, camera in load().to_config().cameras.items():
        np.testing.assert_allclose(camera.pose, MOUNTINGS[name].pose, atol=1e-9)


@pytest.mark.parametrize("typed", ["042522070123", "012345670123", "123456789012", "'042522070123'", "“042522070123”"])
def test_a_serial_number_keeps_its_digits(load, typed):
    assert load('"000000000001"', typed).cameras["left"].serial == typed.strip("'“”")


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("[0, 0, 0.155]", "[0, 0, 155 mm]"),
        ("[0, 0, 0.155]", "[0, 0, 155e-3]"),
        ("[0, 0, 0.155]", "['0', +0, .155]"),
        ("speed: 0.2", "speed: 20%"),
        ("mount: flange", "mount: Flange"),
        ("mount: flange", "mount: Wrist"),
        ("mass: 1.0", "mass: 1000g"),
        ("yaw: 45 deg", "yaw: 45°"),
        ("yaw: 45 deg", f"yaw: {math.pi / 4}"),
        ("-0.42", "\N{MINUS SIGN}0.42"),
        ("  timeout", "\u00a0\u00a0timeout"),
    ],
)
def test_other_spellings_mean_the_same(load, old, new):
    assert load(old, new) == load()


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_files_from_windows_load_alike(load, encoding):
    assert load("45 deg", "45°", FILLED_IN.replace("\n", "\r\n"), encoding) == load()


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("[0, 0, 0.155]", "[0, 0, 155]", r"tool.point\[2\] is 155, .* If you mean 155 mm"),
        ("[0.6, 2.0, 1.6]", "[600, 2000, 1600]", r"keep_out\[0\].size\[0\] is 600, .* 600 mm"),
        ("height: 0.0", "height: -12", "table.height is -12, .* -12 mm"),
        ("yaw: 45 deg", "yaw: 45", r"fixtures\[0\].yaw is 45, .* 45 deg"),
        ("yaw: 45 deg", "yaw: 2", "could be degrees or radians"),
        ("180 deg/s", "60", "60 deg/s"),
        ("speed: 0.2", "speed: 20", "If you mean 20 %"),
        ("mass: 1.0", "mass: 1100", "1100 g"),
        ("speed: 0.2", "speed: 0,2", "with a point, not a comma"),
        ("speed: 0.2", "speed: .nan", "must be a number"),
        ("[0, 0, 0.155]", "[0, 0, 0,155]", "three numbers"),
        ("keep_out:", "keepout:", "keepout is not a key; did you mean keep_out"),
        ("  force: 30", "  froce: 30", "limits.froce is not a key; did you mean force"),
        ("  force: 30", "  force: 30\n  force: 90", "'force' is given twice"),
        ("  force: 30", "\tforce: 30", "spaces, not tabs"),
        ('"000000000001"', "4.25221E+10", "12 digits"),
        ('"000000000001"', "000000000002", "to two cameras"),
        ("127.0.0.2", "127.0.0.256", "IPv4 address"),
        ("127.0.0.2", "127.0.0.2:30004", "no port"),
        ("mounting: upright", "mounting: floor", "upright, wall, ceiling, or roll"),
        ("version: 1", "version: 2", "has version '2'; this release reads 1"),
        ("  low:", "  low: [1.6, 0, 0]", "low below high"),
        ("[0.48, 0.02, 0.15]", "[1.0, 0.42, 0]", "needs `up`"),
        ("  left:", "  left camera:", "letters, digits and underscores"),
    ],
)
def test_a_mistake_is_named_on_one_line(load, old, new, cause):
    with pytest.raises(ArmbridgeError, match=cause) as raised:
        load(old, new)
    assert "\n" not in str(raised.value)


def test_an_error_gives_its_line(load):
    line = FILLED_IN[: FILLED_IN.index("  force: 30")].count("\n") + 1
    with pytest.raises(ArmbridgeError, match=f"line {line}:"):
        load("  force: 30", "  froce: 30")


@pytest.mark.parametrize(
    "text",
    [
        "",
        "just words",
        "\0\1\2",
        "[" * 50_000,
        "#" * 300_000,
        "a: &a [*a]",
        "a0: &a0 [x]\n" + "".join(f"a{n}: &a{n} [{f'*a{n - 1}, ' * 9}]\n" for n in range(1, 12)),
    ],
    ids=["empty", "prose", "binary", "deep", "large", "circular", "aliases"],
)
def test_what_is_no_cell_file_is_refused(load, text):
    with pytest.raises(ArmbridgeError, match="cell file"):
        load(text=text)


@pytest.mark.parametrize(("height", "floor"), [(-0.012, -0.1), (-0.2, -0.25), (-1.2, -1.25)])
def test_a_workspace_that_is_not_given_follows_the_table(load, height, floor):
    assert load("height: 0.0", f"height: {height}").to_config().workspace.low == (-0.6, -0.9, floor)


def test_a_given_workspace_stays_and_a_longer_arm_gets_a_larger_one(load):
    lowered = FILLED_IN.replace("height: 0.0", "height: -0.2").replace("  model:", "  model: UR10e", 1)
    workspace = load("  low:", "  low: [0, -0.5, -0.1]", lowered).to_config().workspace
    assert workspace.low == (0, -0.5, -0.1) and workspace.high[0] > 1.5


def test_whatever_holds_the_gripper_further_out_is_kept_clear_of_obstacles(load):
    config = load("[0, 0, 0.155]", "[0, 0, 0.305]").to_config()
    between = Kinematics.of(config).flange(HOME) @ (0.04, 0, 0.11, 1)
    assert RobotVolume(config, [0.085]).gaps(HOME, between[None, :3])[0] < 0
    assert load().to_config().attachments == ()


def test_the_calibration_is_found_beside_the_cell_file(load, tmp_path):
    measured = Calibration(date=datetime(2026, 1, 1), cameras=MOUNTINGS)
    measured.save(tmp_path / "measured.json")
    config = load("\ncalibration:", "\ncalibration: measured.json").to_config()
    assert config.calibration_hash == measured.hash
    assert (config.cameras["left"].position_sigma, config.cameras["left"].serial) == (0, "000000000001")
