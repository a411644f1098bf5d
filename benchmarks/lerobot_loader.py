"""LeRobot itself reads an export, and writes an untrained checkpoint for it. It needs LeRobot, and not Armbridge."""

import argparse
from pathlib import Path

import lerobot
import pyarrow.parquet as parquet
import torch
from lerobot.datasets.lerobot_dataset import LeRobotDataset
from lerobot.policies.act.configuration_act import ACTConfig
from lerobot.policies.factory import make_policy, make_pre_post_processors

arguments = argparse.ArgumentParser(description=__doc__)
arguments.add_argument("dataset", type=Path)
arguments.add_argument("--checkpoint", type=Path, help="where to write a small ACT with random weights")
options = arguments.parse_args()

fps = LeRobotDataset("local/export", options.dataset).fps
chunk = {"action": [step / fps for step in range(10)]}
dataset = LeRobotDataset("local/export", options.dataset, delta_timestamps=chunk, video_backend="pyav")
stored = parquet.read_table(sorted(options.dataset.glob("data/*/*.parquet"))).to_pydict()
for episode in dataset.meta.episodes:
    for index in (episode["dataset_from_index"], episode["dataset_to_index"] - 1):
        frame = dataset[index]
        assert frame["action"][0].tolist() == stored["action"][index] and frame["task"] in episode["tasks"]
        assert all(frame[camera].std() > 0 for camera in dataset.meta.camera_keys)
print(f"LeRobot {lerobot.__version__} reads {dataset.num_episodes} episodes and {len(dataset)} frames:")
print({name: tuple(value.shape) if torch.is_tensor(value) else value for name, value in frame.items()})

if options.checkpoint:
    small = {"dim_model": 32, "dim_feedforward": 32, "n_heads": 2, "n_encoder_layers": 1, "use_vae": False}
    config = ACTConfig(chunk_size=10, n_action_steps=5, pretrained_backbone_weights=None, device="cpu", **small)
    policy = make_policy(config, ds_meta=dataset.meta)
    before, after = make_pre_post_processors(config, dataset_stats=dataset.meta.stats)
    print("The loss of one batch:", policy(before(torch.utils.data.default_collate([dataset[0], frame])))[0].item())
    for part in (policy, before, after):
        part.save_pretrained(options.checkpoint)
