"""Meshes of everyday shapes, in metres and standing on z = 0."""

import numpy as np
import trimesh


def turned(*outline):
    """The solid that an outline of (radius, height) sweeps round z."""
    return trimesh.creation.revolve(np.array(outline, float), sections=32)


def vessel(foot, rim, height, wall=0.004):
    return turned((0, 0), (foot, 0), (rim, height), (rim - wall, height), (foot - wall, wall), (0, wall))


def carton(x=0.04, y=0.06, z=0.09):
    return trimesh.creation.box(bounds=((-x / 2, -y / 2, 0), (x / 2, y / 2, z)))


def save(mesh, path):
    path.parent.mkdir(parents=True, exist_ok=True)
    mesh.export(path)
    return path
