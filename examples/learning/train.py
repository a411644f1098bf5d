"""Train LeRobot's ACT on an export, small enough for a processor. It needs LeRobot, and not Armbridge.

The backbone is a ResNet-18 from ImageNet that stays as it is. So each frame is decoded and passed through it once, and
a training step costs only the transformer. The checkpoint is a whole ACT, like any of `lerobot-train`'s.
"""

import argparse
import time
from pathlib import Path

import av
import cv2
import numpy as np
import torch
from huggingface_hub import hf_hub_download
from lerobot.datasets.lerobot_dataset import LeRobotDataset
from lerobot.policies.act.configuration_act import ACTConfig
from lerobot.policies.factory import make_policy, make_pre_post_processors
from safetensors.torch import load_file

WEIGHTS = "timm/resnet18.a1_in1k"
IMAGENET = {"mean": np.reshape([0.485, 0.456, 0.406], (3, 1, 1)), "std": np.reshape([0.229, 0.224, 0.225], (3, 1, 1))}
NETWORK = {"dim_model": 64, "dim_feedforward": 256, "n_heads": 4, "n_encoder_layers": 2, "use_vae": False, "dropout": 0}
STATE, WIDTH, CHUNK, BATCH, LEARNING_RATE = "observation.state", 128, 14, 64, 1e-3
LEAST_SPREAD = 0.03  # radians, or metres


class Precomputed(torch.nn.Module):
    """Stands in for the backbone while the rest is trained."""

    def forward(self, features):
        return {"feature_map": features}


def small_act(dataset):
    config = ACTConfig(
        chunk_size=CHUNK, n_action_steps=CHUNK // 2, pretrained_backbone_weights=None, device="cpu", **NETWORK
    )
    policy = make_policy(config, ds_meta=dataset.meta)
    for feature in config.image_features.values():  # `LeRobotPolicy` resizes a cell's images to this shape
        feature.shape = (3, round(WIDTH * feature.shape[1] / feature.shape[2]), WIDTH)
    del config.input_features["observation.wrench"]
    weights = load_file(hf_hub_download(WEIGHTS, "model.safetensors"))
    policy.model.backbone.load_state_dict({name: value for name, value in weights.items() if "fc." not in name})
    statistics = dataset.meta.stats | dict.fromkeys(config.image_features, IMAGENET)
    for name in (STATE, "action"):  # a joint that hardly moved would have its noise scaled up a thousand times
        statistics[name]["std"] = statistics[name]["std"].clip(min=LEAST_SPREAD)
    return policy, *make_pre_post_processors(config, dataset_stats=statistics)


@torch.no_grad()
def samples_of(episode, dataset, policy, normalise):
    """One for each frame. Past the episode's end a chunk repeats the last action, so the policy learns to stay."""
    rows = dataset.hf_dataset[episode["dataset_from_index"] : episode["dataset_to_index"]]
    ahead = (np.arange(episode["length"])[:, None] + np.arange(CHUNK)).clip(max=episode["length"] - 1)
    batch = {STATE: torch.stack(rows[STATE]), "action": torch.stack(rows["action"])[ahead]}
    for camera, feature in policy.config.image_features.items():
        with av.open(dataset.root / dataset.meta.get_video_file_path(episode["episode_index"], camera)) as video:
            frames = [frame.to_ndarray(format="rgb24") for frame in video.decode(video=0)]
        small = [cv2.resize(frame, feature.shape[:0:-1], interpolation=cv2.INTER_AREA) for frame in frames]
        batch[camera] = torch.from_numpy(np.stack(small)).permute(0, 3, 1, 2) / 255
    batch = normalise(batch)
    features = {camera: policy.model.backbone(batch[camera])["feature_map"] for camera in policy.config.image_features}
    return {
        STATE: batch[STATE],
        "action": batch["action"],
        "action_is_pad": torch.zeros(ahead.shape).bool(),
        **features,
    }


def joined(episodes):
    return {name: torch.cat([episode[name] for episode in episodes]) for name in episodes[0]}


def fit(policy, training, held_out, steps):
    backbone, policy.model.backbone = policy.model.backbone, Precomputed()
    optimiser = torch.optim.AdamW(policy.parameters(), weight_decay=0.05, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, LEARNING_RATE, steps, pct_start=0.05)
    for step in range(1, steps + 1):
        chosen = torch.randint(len(training[STATE]), (BATCH,))
        loss, _ = policy({name: values[chosen] for name, values in training.items()})
        optimiser.zero_grad()
        loss.backward()
        torch.nn.utils.clip_grad_norm_(policy.parameters(), 1.0)
        optimiser.step()
        schedule.step()
        if step % 1000 == 0:
            with torch.no_grad():
                losses = f"loss {loss.item():.3f}, and {policy(held_out)[0].item():.3f} on held-out episodes"
            print(f"step {step}, after {time.process_time():.0f} s of processor time: {losses}", flush=True)
    policy.model.backbone = backbone


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("dataset", type=Path, help="from armbridge export --lerobot")
    parser.add_argument("checkpoint", type=Path, help="the folder to write")
    parser.add_argument("--steps", type=int, default=5000)
    options = parser.parse_args()
    torch.manual_seed(0)
    dataset = LeRobotDataset("local/export", options.dataset, video_backend="pyav")
    policy, before, after = small_act(dataset)
    episodes = [samples_of(episode, dataset, policy, before) for episode in dataset.meta.episodes]
    spared = max(1, len(episodes) // 20)
    fit(policy, joined(episodes[spared:]), joined(episodes[:spared]), options.steps)
    for part in (policy, before, after):
        part.save_pretrained(options.checkpoint)
