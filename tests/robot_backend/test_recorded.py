import json
import time

import cv2
import numpy as np
import pytest

import bridge
from bridge import ArmbridgeError, cli
from bridge.contract import Image
from bridge.export.schemas import definition
from bridge.geometry import look_at
from bridge.robot_backend.recorded import RecordedBackend

FOCAL, WIDTH, HEIGHT = 300.0, 320, 240
MATRIX = np.array([[FOCAL, 0, 159.5], [0, FOCAL, 119.5], [0, 0, 1]])
POSE = look_at((0.25, 0, 0.5), (0.5, 0, 0))
LENS = {"fx": FOCAL, "fy": FOCAL, "cx": 159.5, "cy": 119.5}


def picture(top=0.04):
    """Colour, depth in millimetres, and the pixel of the middle of a red slab's top."""
    rgb, depth = np.full((HEIGHT, WIDTH, 3), 150, np.uint8), np.zeros((HEIGHT, WIDTH))
    image = Image(rgb=rgb, depth=depth, intrinsics=MATRIX, pose=POSE)
    rays = image.rays(np.indices((WIDTH, HEIGHT)).T)
    for height in np.linspace(0, top, 20):
        reach = (height - POSE[2, 3]) / rays[..., 2]
        on = (np.abs(POSE[:2, 3] + reach[..., None] * rays[..., :2] - (0.5, 0)) < 0.02).all(2) | (height == 0)
        depth[on], rgb[on] = reach[on], (200, 30, 30) if height else 150
    return rgb, np.rint(depth * 1000).astype(np.uint16), image.project((0.5, 0, top))


def top_height(backend):
    with bridge.connect(backend) as cell:
        seen = cell.observe()
        assert seen.images["camera"].rgb[110, 160].tolist() == [200, 30, 30]
        return cell.mark_point(seen.id, "camera", picture()[2]).position[2]


@pytest.fixture
def folder(tmp_path):
    for number, top in ((2, 0.04), (10, 0.02)):
        rgb, depth, _ = picture(top)
        cv2.imwrite(str(tmp_path / f"{number}-color.png"), rgb[..., ::-1])
        cv2.imwrite(str(tmp_path / f"{number}-depth.png"), depth)
    (tmp_path / "camera.json").write_text(json.dumps(LENS))
    return tmp_path


def test_frames_follow_the_clock_and_nothing_moves(folder):
    with bridge.connect("recorded", frames=folder) as cell:
        assert cell.config.cameras["camera"].pose[2] == pytest.approx(POSE[2], abs=0.001)
        assert cell.mark_point(cell.observe().id, "camera", picture()[2]).position[2] == pytest.approx(0.04, abs=0.001)
        cell.wait(seconds=1)
        found = cell.mark_point(cell.observe().id, "camera", picture(0.02)[2])
        assert found.position[2] == pytest.approx(0.02, abs=0.001)
        assert "no arm to move" in cell.call("move_to", delta=(0, 0, -0.02)).message


def test_the_command_previews_a_grasp(folder, capsys):
    with pytest.raises(SystemExit) as ending:
        cli.main(
            ["frames", str(folder), "--pixel", *map(str, picture()[2]), "--json", "--picture", str(folder / "x.png")]
        )
    grasp = json.loads(capsys.readouterr().out)["grasp"]
    assert not ending.value.code and grasp["status"] == "ok"
    assert cv2.imread(str(folder / "x.png")).shape == (HEIGHT, WIDTH, 3)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("ros.yaml", f"camera_matrix:\n  rows: 3\n  data: {MATRIX.ravel().tolist()}\n---\n"),
        ("open3d.json", json.dumps({"intrinsic_matrix": MATRIX.T.ravel().tolist()})),
    ],
)
def test_intrinsics_as_other_tools_write_them(folder, name, text):
    (folder / name).write_text(text)
    assert np.array_equal(RecordedBackend(folder, intrinsics=folder / name).cameras.frame(0).intrinsics, MATRIX)


def test_what_is_wrong_is_named(folder):
    for options, cause in (({"depth_unit": 1}, "looks like millimetres"), ({"start": 2}, "has 2 frames")):
        with pytest.raises(ArmbridgeError, match=cause):
            RecordedBackend(folder, **options)
    (folder / "camera.json").write_text(json.dumps(LENS | {"cx": 640}))
    with pytest.raises(ArmbridgeError, match="not those of a 320 x 240 image"):
        RecordedBackend(folder)
    for name in ("cut.mcap", "cut.bag"):
        (folder / name).write_bytes(b"\x89MCAP0\r\n")
        with pytest.raises(ArmbridgeError, match=f"{name} cannot be read"):
            RecordedBackend(folder / name)


def test_a_ros_bag(tmp_path):
    writing = pytest.importorskip("mcap_ros2.writer")
    rgb, depth, _ = picture()
    common = {"header": {"frame_id": "optical"}, "height": HEIGHT, "width": WIDTH}
    messages = {
        "color/camera_info": ("CameraInfo", {"k": MATRIX.ravel().tolist()}),
        "color/image_raw": ("Image", {"encoding": "bgr8", "step": 3 * WIDTH, "data": rgb[..., ::-1].tobytes()}),
        "depth/image_rect_raw": ("Image", {"encoding": "16UC1", "step": 2 * WIDTH, "data": bytes(depth.nbytes)}),
        "aligned_depth_to_color/image_raw": (
            "Image",
            {"encoding": "16UC1", "step": 2 * WIDTH, "data": depth.tobytes()},
        ),
    }
    with (tmp_path / "bag_0.mcap").open("wb") as file, writing.Writer(file) as writer:
        for topic, (kind, content) in messages.items():
            schema = writer.register_msgdef(f"sensor_msgs/msg/{kind}", definition(f"sensor_msgs/{kind}"))
            writer.write_message(f"/camera/{topic}", schema, common | content)
    assert top_height(RecordedBackend(tmp_path)) == pytest.approx(0.04, abs=0.001)


def test_a_realsense_recording(tmp_path):
    rs = pytest.importorskip("pyrealsense2")
    rgb, depth, _ = picture()
    device, streams = rs.software_device(), []
    for number, (kind, layout, pixels) in enumerate(
        ((rs.stream.depth, rs.format.z16, depth), (rs.stream.color, rs.format.rgb8, rgb))
    ):
        sensor, lens, stream = device.add_sensor(kind.name), rs.intrinsics(), rs.video_stream()
        lens.width, lens.height = stream.width, stream.height = WIDTH, HEIGHT
        lens.fx, lens.fy, lens.ppx, lens.ppy = LENS.values()
        stream.type, stream.fmt, stream.bpp, stream.intrinsics = kind, layout, pixels[0, 0].nbytes, lens
        stream.uid, stream.fps = number, 30
        streams.append((sensor, sensor.add_video_stream(stream, True).as_video_stream_profile(), pixels))
    streams[0][0].add_read_only_option(rs.option.depth_units, 0.001)
    coincident = rs.extrinsics()
    coincident.rotation, coincident.translation = np.eye(3).ravel().tolist(), [0.0] * 3
    streams[0][1].register_extrinsics_to(streams[1][1], coincident)
    path = tmp_path / "recording.db3"
    recorder = rs.recorder(str(path), device)
    for sensor, profile, _ in streams:
        sensor.open(profile)
        sensor.start(lambda frame: None)
    for number in range(1, 6):
        for sensor, profile, pixels in streams:
            frame = rs.software_video_frame()
            frame.pixels, frame.profile = pixels.view(np.uint8).ravel(), profile
            frame.bpp, frame.stride, frame.depth_units = pixels[0, 0].nbytes, pixels[0].nbytes, 0.001
            frame.frame_number, frame.timestamp = number, number * 1000 / 30
            sensor.on_video_frame(frame)
        time.sleep(1 / 30)
    for sensor, _, _ in streams:
        sensor.stop()
        sensor.close()
    del recorder
    assert top_height(RecordedBackend(path)) == pytest.approx(0.04, abs=0.001)
