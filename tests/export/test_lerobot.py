"""The tables are read by pyarrow and the videos by OpenCV. `benchmarks.lerobot_loader` has LeRobot read them."""

import json
import shutil

import cv2
import numpy as np
import pyarrow.parquet as parquet
import pytest

import bridge
from bridge import ArmbridgeError
from bridge.export import write_lerobot
from bridge.record import open_record, verify
from bridge.record.output import new_folder
from support.paper import filmed_paper, streaming_paper
from support.runs import one_camera_sim, rewrite, run_command


def record_on_paper(folder, success=True, backend=None, instruction="Go left.", **options):
    backend = backend or filmed_paper()
    backend.verdict = lambda: {"success": success, "reason": "as planned"}
    with bridge.connect(backend, record=folder, metadata={"instruction": instruction}, **options) as cell:
        cell.move_to(delta=(0, 0.03, 0))
        backend.clock.time += 0.5  # the agent thinks
        cell.gripper(0.04)
        cell.move_to(delta=(0, 0.03, 0))
    return folder


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("runs")
    return [record_on_paper(folder / name, name == "good", record_frames=60) for name in ("good", "bad")]


def table(folder, name="data/chunk-000/file-000.parquet"):
    return {key: np.array(column) for key, column in parquet.read_table(folder / name).to_pydict().items()}


def video(folder, camera):
    reader = cv2.VideoCapture(str(folder / f"videos/observation.images.{camera}/chunk-000/file-000.mp4"))
    frames = []
    while (frame := reader.read()[1]) is not None:
        frames.append(frame[..., ::-1].astype(int))
    return frames


def test_recorded_frames_state_and_actions_are_in_step_and_the_pause_is_cut(runs, tmp_path):
    exported = write_lerobot(runs[:1], tmp_path / "set", width=64)
    rows, frames = table(exported.folder), video(exported.folder, "top")
    state, action = rows["observation.state"], rows["action"]
    assert len(frames) == len(state) == exported.frames and frames[0].shape == (48, 64, 3)
    assert rows["timestamp"] == pytest.approx(np.arange(len(state)) / 20)
    assert action[:-1, :6] == pytest.approx(state[1:, :6], abs=1e-6)  # this arm is where it is told to be
    ended = open_record(runs[0]).calls[-1].result["observation"]
    assert state[-1] == pytest.approx([*ended["robot"]["joints"], 0.04]) and action[0, 6] == pytest.approx(0.085)
    assert rows["timestamp"][-1] == pytest.approx(ended["time"] - 0.4, abs=0.06)
    ahead = np.array([frame.mean() for frame in frames]) / 100 - rows["timestamp"]
    assert np.sum(np.minimum(abs(ahead), abs(ahead - 0.4)) > 0.08) <= 2 and ahead[-1] > 0.3  # two lie in the pause
    assert list(rows["next.success"]) == [False] * (len(state) - 1) + [True]


def test_a_sweep_gives_its_successes_and_its_statistics_are_those_of_all_rows(runs, tmp_path, capsys):
    sweep = shutil.copytree(runs[0].parent, tmp_path / "sweep")
    (sweep / "plan.json").write_text("{}")
    assert "is unfinished" in run_command(capsys, "export", sweep, "--lerobot", tmp_path / "set")[1]
    episodes = [{"record": run.name, "head": verify(run).head} for run in runs] + [{"record": None}]
    (sweep / "results.json").write_text(json.dumps({"format": 1, "episodes": episodes}))
    status, said = run_command(capsys, "export", sweep, sweep / "good", "--lerobot", tmp_path / "set")
    assert status == 0 and "bad: its verifier failed it" in said and "1 episodes" in said
    everything = write_lerobot([sweep], tmp_path / "all", include_failed=True, task="Slide.").folder
    summary = table(everything, "meta/episodes/chunk-000/file-000.parquet")
    assert list(summary["armbridge/success"]) == [True, False] and summary["tasks"].tolist() == [["Slide."]] * 2
    indices = np.concatenate([table(everything, f"data/chunk-000/file-00{n}.parquet")["index"] for n in (0, 1)])
    found = json.loads((everything / "meta/stats.json").read_text())["index"]
    assert list(indices) == list(range(summary["dataset_to_index"][1]))
    assert [*found["mean"], *found["std"]] == pytest.approx([indices.mean(), indices.std()])


def test_a_simulated_run_is_filmed_in_a_replay_which_must_be_exact(tmp_path):
    with bridge.connect(one_camera_sim("empty"), record=tmp_path / "run") as cell:
        seen = cell.move_to(delta=(0, 0.1, 0)).observation.images["left"].rgb
    first, *_, last = video(write_lerobot([tmp_path / "run"], tmp_path / "set", fps=5, task="Move.").folder, "left")
    assert np.abs(last - seen).mean() < 3 and np.sum(abs(first - seen) > 50) > 10 * np.sum(abs(last - seen) > 50)
    rewrite(tmp_path / "run", lambda entries: entries[1]["arguments"].update(delta=[0, 0.01, 0]))
    with pytest.raises(ArmbridgeError, match="run does not replay exactly"):
        write_lerobot([tmp_path / "run"], tmp_path / "other", fps=1, task="Move.")


def test_a_damaged_record_is_refused_by_name(runs, tmp_path):
    damaged = shutil.copytree(runs[1], tmp_path / "damaged")
    next(damaged.glob("blobs/*.jpg")).write_bytes(b"")
    with pytest.raises(ArmbridgeError, match=r"damaged is not whole.*jpg was changed"):
        write_lerobot([runs[0], damaged], tmp_path / "set")
    assert list(tmp_path.iterdir()) == [damaged]


@pytest.mark.parametrize(
    ("run", "options", "problem"),
    [
        ({}, {}, "Record the run with --record-frames"),
        ({"instruction": None}, {}, "give the words with --task"),
        ({"success": False}, {}, "--include-failed"),
        ({}, {"cameras": ["tip"]}, "did you mean top"),
        ({}, {"fps": 0}, "from 1 to 50"),
    ],
)
def test_what_cannot_be_exported_is_told_why(run, options, problem, tmp_path):
    with pytest.raises(ArmbridgeError, match=problem):
        write_lerobot(
            [record_on_paper(tmp_path / "run", backend=streaming_paper(), **run)], tmp_path / "set", **options
        )


def test_an_interrupted_export_leaves_no_set_and_nothing_is_overwritten(runs, tmp_path):
    def interrupt(done, total):
        if done:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        write_lerobot(runs, tmp_path / "set", include_failed=True, on_episode=interrupt)
    assert not list(tmp_path.iterdir())
    (tmp_path / ".set.armbridge-partial/stale").mkdir(parents=True)  # as after kill -9
    with new_folder(tmp_path / "set") as partial:
        with pytest.raises(ArmbridgeError, match="another command is writing"):
            write_lerobot(runs, tmp_path / "set")
        (partial / "mine").touch()
    with pytest.raises(ArmbridgeError, match="is not empty"):
        write_lerobot(runs, tmp_path / "set")
    assert [path.name for path in tmp_path.rglob("*")] == ["set", "mine"]
