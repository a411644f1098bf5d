"""The models of the `vision` extra: SAM 2.1 for masks, and SigLIP for words."""

import os
import sys
from collections.abc import Sequence
from functools import cache, cached_property
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import Any, Protocol

import cv2
import numpy as np

from bridge.errors import ArmbridgeError, import_extra
from bridge.geometry import Array

# Each variable holds a name on the Hugging Face hub, or a folder.
SAM = "ARMBRIDGE_SAM", "facebook/sam2.1-hiera-tiny"
SIGLIP = "ARMBRIDGE_SIGLIP", "google/siglip-base-patch16-224"
SAM_SIDE = 512  # half of what it was trained on, at a quarter of the work: the crops have fewer pixels still
IMAGENET = np.array([0.485, 0.456, 0.406]), np.array([0.229, 0.224, 0.225])
BATCH = 4  # larger ones only take more memory


class VisionModels(Protocol):
    """Images are uint8, H x W x 3."""

    def masks(self, rgb: Array, pixels: Array) -> tuple[Array, Array]:
        """For N pixels (u, v): K masks of what each may lie on (N x K x H x W), and their quality, 0 to 1 (N x K)."""

    def embed_images(self, images: Sequence[Array]) -> Array:
        """A unit vector for each."""

    def logits(self, text: str, embeddings: Array) -> Array:
        """For each image's vector, the log odds that the text is its caption."""


def load_models() -> VisionModels:
    """Raises `ArmbridgeError`, with the command that installs the extra, if that is missing."""
    import_extra("torch", "vision")
    _load_triton_apart()
    return _pretrained(*(os.environ.get(variable) or default for variable, default in (SAM, SIGLIP)))


def _load_triton_apart() -> None:
    """Triton comes with PyPI's torch. Its LLVM would bind to the one that Mesa has loaded, and end the process."""
    if sys.platform == "linux" and "triton" not in sys.modules and find_spec("triton"):
        flags = sys.getdlopenflags()
        sys.setdlopenflags(flags | os.RTLD_DEEPBIND)
        try:
            import_module("triton")
        finally:
            sys.setdlopenflags(flags)


class Pretrained:
    """Each model loads on first use, and runs on a GPU if torch has one."""

    def __init__(self, sam: str, siglip: str) -> None:
        self._sources = {SAM[0]: sam, SIGLIP[0]: siglip}
        self._torch: Any = import_extra("torch", "vision")
        self._transformers: Any = import_extra("transformers", "vision")
        self._transformers.utils.logging.disable_progress_bar()
        self._transformers.utils.logging.set_verbosity_error()  # both checkpoints draw harmless warnings
        self._device = "cuda" if self._torch.cuda.is_available() else "cpu"

    def masks(self, rgb: Array, pixels: Array) -> tuple[Array, Array]:
        height, width = rgb.shape[:2]
        clicks = self._tensor((pixels + 0.5) * SAM_SIDE / np.array([width, height]) - 0.5)
        masks, qualities = [], []
        with self._torch.inference_mode():
            features = self._sam.get_image_embeddings(self._batch([rgb], SAM_SIDE, *IMAGENET))
            for some in clicks.split(BATCH):
                found = self._sam(image_embeddings=features, input_points=some[None, :, None], multimask_output=True)
                logits = self._torch.nn.functional.interpolate(found.pred_masks[0], (height, width), mode="bilinear")
                masks.append((logits > 0).cpu().numpy())
                qualities.append(found.iou_scores[0].cpu().numpy())
        return np.concatenate(masks), np.concatenate(qualities)

    def embed_images(self, images: Sequence[Array]) -> Array:
        side = self._siglip.config.vision_config.image_size
        with self._torch.inference_mode():
            batches = (self._batch(images[at : at + BATCH], side, 0.5, 0.5) for at in range(0, len(images), BATCH))
            return _units(self._torch.cat([self._siglip.vision_model(each).pooler_output for each in batches]))

    def logits(self, text: str, embeddings: Array) -> Array:
        model = self._siglip
        length = model.config.text_config.max_position_embeddings  # it was trained on padded text alone
        tokens = self._tokenizer([text], padding="max_length", truncation=True, max_length=length, return_tensors="pt")
        with self._torch.inference_mode():
            (vector,) = _units(model.text_model(tokens["input_ids"].to(self._device)).pooler_output)
            return embeddings @ vector * model.logit_scale.exp().item() + model.logit_bias.item()

    @cached_property
    def _sam(self) -> Any:
        config = self._load(self._transformers.Sam2Config, SAM[0])
        config.prompt_encoder_config.image_size = SAM_SIDE
        config.vision_config.backbone_feature_sizes = [[SAM_SIDE // stride] * 2 for stride in (4, 8, 16)]
        return self._load_weights(self._transformers.Sam2Model, SAM[0], config=config)

    @cached_property
    def _siglip(self) -> Any:
        return self._load_weights(self._transformers.SiglipModel, SIGLIP[0])

    @cached_property
    def _tokenizer(self) -> Any:
        return self._load(self._transformers.AutoTokenizer, SIGLIP[0])

    def _load_weights(self, kind: Any, variable: str, **options: Any) -> Any:
        model, report = self._load(kind, variable, use_safetensors=True, output_loading_info=True, **options)
        if report["missing_keys"]:  # transformers would fill them with random numbers
            raise ArmbridgeError(f"{self._sources[variable]} ({variable}) lacks the weights of a {kind.__name__}")
        return model.to(self._device)

    def _load(self, kind: Any, variable: str, **options: Any) -> Any:
        source = self._sources[variable]
        if source.startswith(("/", ".", "~")) and not Path(source := str(Path(source).expanduser())).is_dir():
            raise ArmbridgeError(f"{variable} is {source}, and there is no such folder")
        try:
            return kind.from_pretrained(source, **options)
        except Exception as error:  # the hub, the file formats and the models each have errors of their own
            raise ArmbridgeError(
                f"{source} cannot be loaded ({' '.join(str(error).split()):.200}). "
                f"{variable} names the model, on the Hugging Face hub or in a folder"
            ) from error

    def _batch(self, images: Sequence[Array], side: int, mean: Array | float, spread: Array | float) -> Any:
        """Done here, since the models' own processors need torchvision."""
        resized = np.stack([cv2.resize(image, (side, side), interpolation=cv2.INTER_CUBIC) for image in images])
        return self._tensor(((resized / 255 - mean) / spread).transpose(0, 3, 1, 2))

    def _tensor(self, values: Array) -> Any:
        return self._torch.from_numpy(np.ascontiguousarray(values, np.float32)).to(self._device)


_pretrained = cache(Pretrained)


def _units(vectors: Any) -> Array:
    return (vectors / vectors.norm(dim=1, keepdim=True)).cpu().numpy()
