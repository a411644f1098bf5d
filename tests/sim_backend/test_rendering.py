"""What makes frames cheaper must not change what they show."""

import mujoco
import numpy as np
import pytest

from bridge import ArmbridgeError
from bridge.sim_backend import SimBackend, cameras, detail
from bridge.sim_backend.robots.lightening import lighten_meshes
from bridge.sim_backend.studio import Studio

PAINTED = """<mujoco><asset><texture name="paint" type="2d" builtin="flat" rgb1="{}" width="4" height="4"/>
<material name="paint" texture="paint"/></asset>
<worldbody><geom type="box" size="1 1 0.01" material="paint"/></worldbody></mujoco>"""


def colour_of(studio):
    studio.aim((0.1, 0, 1), (0, 0, 0))
    seen = studio.colour()[8, 8].argmax()
    studio.close()
    return seen


def test_a_kept_renderer_shows_no_earlier_scenes_texture():
    studios = (Studio(PAINTED.format(rgb), (16, 16), 30) for rgb in ("1 0 0", "0 1 0", "0 1 0"))
    assert [colour_of(studio) for studio in studios] == [0, 1, 1]
    repainted = Studio(PAINTED.format("0 1 0"), (16, 16), 30)
    repainted.model.tex_data.reshape(-1, 3)[:] = (0, 0, 255)
    repainted._cameras.upload_texture(0)
    assert colour_of(repainted) == 2
    assert colour_of(Studio(PAINTED.format("0 1 0"), (16, 16), 30)) == 1
    with pytest.raises(ArmbridgeError, match="closed"):
        repainted.colour()


def test_geoms_that_are_passed_over_would_not_have_shown(monkeypatch):
    backend = SimBackend("clutter")
    names = list(backend.config.cameras)
    quick = backend.cameras.capture(names)
    assert detail.out_of_view(backend.model, backend.data, backend.model.camera("wrist").id, 4 / 3).sum() > 10
    monkeypatch.setattr(cameras, "out_of_view", lambda model, *_: np.zeros(model.ngeom, bool))
    for name, whole in backend.cameras.capture(names).items():
        assert np.array_equal(whole.rgb, quick[name].rgb) and np.array_equal(whole.depth, quick[name].depth)
    backend.close()


def test_a_lighter_mesh_keeps_its_surface_and_its_hull_and_a_damaged_copy_is_made_again(tmp_path, monkeypatch):
    trimesh = pytest.importorskip("trimesh")
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    (ball := trimesh.creation.icosphere(5, 20).apply_translation((100, 0, 0))).export(tmp_path / "ball.stl")
    (tmp_path / "part.xml").write_text(
        '<mujoco><asset><mesh file="ball.stl" scale="0.001 0.001 0.001"/></asset><worldbody>'
        '<geom type="mesh" mesh="ball" contype="0" conaffinity="0"/><geom type="mesh" mesh="ball"/>'
        "</worldbody></mujoco>"
    )
    for _ in range(2):
        lighten_meshes(part := mujoco.MjSpec.from_file(str(tmp_path / "part.xml")))
        model = part.compile()
        drawn, hull = np.split(model.mesh_vert, model.mesh_vertadr[1:])
        assert len(hull) == len(ball.vertices) > 10 * len(drawn)
        assert model.geom_pos == pytest.approx(np.tile((0.1, 0, 0), (2, 1)), abs=1e-4)
        assert np.linalg.norm(drawn, axis=1) == pytest.approx(0.02, abs=2e-4)
        next(tmp_path.glob("cache/*/*/*hull*")).write_bytes(b"")
