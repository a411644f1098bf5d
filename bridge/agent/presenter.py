"""Between a model and the gate, over MCP and in the planner loop: what it is offered, what it meant, what it sees."""

import contextlib
from collections import deque
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Annotated, Any

from pydantic import BaseModel, Field, TypeAdapter, ValidationError

from bridge.agent.arguments import as_meant
from bridge.agent.framing import MAX_SIDE, Framing, best_camera
from bridge.agent.offers import Offer, offer, shortened
from bridge.agent.presentation import Picture, observation_in, own_pictures, summarise
from bridge.config import CellConfig
from bridge.contract import ActionResult, Observation, Result, ToolSpec
from bridge.contract.base import Pixel
from bridge.errors import ArmbridgeError, CannotDo
from bridge.gate.arguments import recordable

PRESENTATIONS = ("lean", "full")
REMEMBERED = 4  # results whose pictures can be shown again
PIXEL_ARGUMENTS = {"camera": "pixel", "second_camera": "second_pixel"}

# Arguments that choose pictures. They never reach the gate, so the record holds every image whole.
_SHOW: dict[str, dict[str, Any]] = {
    "show": {"type": "string", "minLength": 1, "description": "Images: a camera, all or none. Actions take it too."}
}
_LOOK: dict[str, dict[str, Any]] = {
    "of": {"type": "string", "minLength": 1, "description": "One of the last four results: show its images again."},
    "crop": {
        "type": "array",
        "items": {"type": "number"},
        "minItems": 4,
        "maxItems": 4,
        "description": "Zoom in on [left, top, right, bottom], in the whole image's pixels.",
    },
    "width": {
        "type": "integer",
        "description": f"Of each picture, 16 to {MAX_SIDE} pixels. To mark a cropped or resized one, give its own "
        "pixel and its caption's whole camera name.",
    },
}
_PIXEL: TypeAdapter[tuple[float, float]] = TypeAdapter(Pixel)
_Edge = Annotated[float, Field(ge=-1e5, le=1e5)]


class View(BaseModel, frozen=True):
    """The pictures that a caller wants."""

    show: str | None = None
    of: str | None = None
    crop: tuple[_Edge, _Edge, _Edge, _Edge] | None = None
    width: int | None = Field(None, ge=16, le=MAX_SIDE)


@dataclass(frozen=True)
class Shown:
    summary: dict[str, Any]
    own: list[Picture]  # such as an overlay
    cameras: list[Picture]


def check_presentation(presentation: str) -> None:
    if presentation not in PRESENTATIONS:
        raise ArmbridgeError(f"presentation is {presentation!r}; it must be {' or '.join(PRESENTATIONS)}")


class Presenter:
    """`lean` has a short tool list, and one picture after an action. `full` has whole schemas and every camera."""

    def __init__(self, config: CellConfig, tools: Mapping[str, ToolSpec], presentation: str) -> None:
        check_presentation(presentation)
        self._config, self._tools, self._lean = config, tools, presentation == "lean"
        self._schemas = {name: spec.request.model_json_schema() for name, spec in tools.items()}
        self._recent: deque[Result] = deque(maxlen=REMEMBERED)

    def offer(self, name: str, *, with_request_id: bool = True) -> Offer:
        spec = self._tools[name]
        offered = offer(spec, without=() if with_request_id and not self._lean else ["request_id"])
        added = self._view_arguments(name) if name == "observe" or (self._lean and name != "stop") else {}
        offered.parameters["properties"] |= added
        return shortened(offered, added) if self._lean else offered

    def read(self, name: str, arguments: Mapping[str, Any]) -> tuple[dict[str, Any], View]:
        """The arguments for the gate, and the pictures wanted. Raises `CannotDo` if those cannot be given."""
        if name not in self._tools:
            return dict(arguments), View()
        schema, ours = self._schemas[name], self._view_arguments(name)
        choices = {**ours, "show": {"type": "string", "enum": ["none"]}} if "show" in ours else ours
        meant = as_meant(arguments, {**schema, "properties": {**schema["properties"], **choices}})
        try:
            view = self._checked_view({key: meant.pop(key) for key in ours if key in meant})
        except CannotDo:
            if name != "stop":  # which nothing may hold up
                raise
            view = View()
        for camera, pixel in PIXEL_ARGUMENTS.items():
            if (framing := Framing.named(meant.get(camera))) and meant[camera] not in self._config.cameras:
                meant[camera] = framing.camera
                with contextlib.suppress(ValidationError):  # the gate says what is wrong with it
                    meant[pixel] = framing.pixel_in_image(*_PIXEL.validate_python(meant.get(pixel)))
                    if camera == "camera" and isinstance(more := meant.get("more_pixels"), list):
                        meant["more_pixels"] = [framing.pixel_in_image(*_PIXEL.validate_python(each)) for each in more]
        return meant, view

    def show(self, result: Result, view: View) -> Shown:
        seen, own = observation_in(result), own_pictures(result)
        if own or (seen and seen.images):
            self._recent.append(result)
        names = list(seen.images) if seen else []
        if view.show not in (None, "all"):
            names = [name for name in names if name == view.show]
        elif view.show is None and self._lean and seen is not None and names and not isinstance(result, Observation):
            names = [] if own else [best_camera(seen, self._config)]
        return self._draw(result, [] if view.show == "none" else own, names, view)

    def show_again(self, view: View, cameras: object) -> Shown:
        """The pictures of the recent result `view.of`: those of `cameras`, or all."""
        for result in reversed(tuple(self._recent)):
            seen = observation_in(result)
            if view.of in (result.id, seen and seen.id):
                wanted = cameras if isinstance(cameras, list) else None if view.show in (None, "all") else [view.show]
                names = [name for name in (seen.images if seen else ()) if wanted is None or name in wanted]
                shown = self._draw(result, own_pictures(result) if wanted is None else [], names, view)
                if not (shown.own or shown.cameras):
                    raise CannotDo("bad_request", f"{result.id} has no image of {recordable(wanted)}.")
                about = {"id": seen.id if seen else result.id, "status": "ok", "code": "ok"}
                listed = shown.summary.get("observation", shown.summary).get("cameras", [])
                message = f"The images of {result.id}. No new ones were taken."
                return replace(shown, summary={**about, "message": message, "cameras": listed})
        recent = ", ".join(result.id for result in tuple(self._recent)) or "none yet"
        raise CannotDo("bad_request", f"of is {recordable(view.of)!r}, not a recent result with images ({recent}).")

    def _view_arguments(self, name: str) -> dict[str, Any]:
        """An argument of a plug-in's own keeps its name."""
        with_images = issubclass(self._tools[name].result, ActionResult | Observation)
        ours = {**(_SHOW if with_images else {}), **(_LOOK if name == "observe" else {})}
        return {key: dict(field) for key, field in ours.items() if key not in self._schemas[name]["properties"]}

    def _checked_view(self, given: dict[str, Any]) -> View:
        try:
            view = View.model_validate(given)
        except ValidationError as error:
            problem = error.errors()[0]
            name = str(problem["loc"][0])
            meaning = {**_SHOW, **_LOOK}[name]["description"]
            raise CannotDo("bad_request", f"{name} cannot be {recordable(given[name])!r}. {meaning}") from error
        if view.show not in (None, "all", "none", *self._config.cameras):
            choices = ", ".join(self._config.cameras)
            raise CannotDo("bad_request", f"show is {recordable(view.show)!r}; it must be {choices}, all or none.")
        if view.crop and not (max(view.crop[0], 0) < view.crop[2] and max(view.crop[1], 0) < view.crop[3]):
            raise CannotDo("bad_request", f"crop {list(view.crop)} is empty. It is [left, top, right, bottom].")
        return view

    def _draw(self, result: Result, own: list[Picture], cameras: list[str], view: View) -> Shown:
        summary, seen = summarise(result), observation_in(result)
        if (
            self._lean
            and seen is not None
            and not isinstance(result, Observation)
            and not result.id.startswith("move_joints")
        ):
            summary["observation"].get("robot", {}).pop("joints", None)
        if seen is None or not seen.images:
            return Shown(summary, own, [])
        drawn = dict(_framed(name, seen.images[name].rgb, view) for name in cameras)
        listing = summary if isinstance(result, Observation) else summary["observation"]
        listing["cameras"] = list(drawn)  # in the pictures' order
        if others := [name for name in seen.images if name not in cameras]:
            listing["not_shown"] = others
        pictures = [
            Picture(f"{seen.id}, camera {name}, {rgb.shape[1]} x {rgb.shape[0]}", rgb) for name, rgb in drawn.items()
        ]
        return Shown(summary, own, pictures)


def _framed(camera: str, rgb: Any, view: View) -> tuple[str, Any]:
    """The picture and its name. A crop is cut back to the image; one that misses it gives the whole image."""
    height, width = rgb.shape[:2]
    left, top, right, bottom = map(round, view.crop or (0, 0, width, height))
    left, top, right, bottom = max(left, 0), max(top, 0), min(right, width), min(bottom, height)
    if left >= right or top >= bottom:
        left, top, right, bottom = 0, 0, width, height
    fitting = max(1, MAX_SIDE * (right - left) // (bottom - top))
    if (right - left, bottom - top, view.width or width) == (width, height, width):
        return camera, rgb
    framing = Framing(camera, left, top, right, bottom, min(view.width or right - left, fitting))
    return framing.name, framing.draw(rgb)
