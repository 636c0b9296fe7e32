"""What the command makes of a file's bytes."""

import numpy as np
from images import load
from PIL import Image


def flip_byte(content, at):
    return content[:at] + bytes([content[at] ^ 1]) + content[at + 1 :]


def luma(rgb):
    channels = np.stack([rgb["R"], rgb["G"], rgb["B"]], axis=-1).reshape(1, -1, 3)
    return np.asarray(Image.fromarray(channels).convert("L")).reshape(rgb.shape)


def convert(voxhalo, content, *words, name="in.nii"):
    """Runs the command on these bytes, and gives the output's values and the notes."""
    (voxhalo.folder / name).write_bytes(content)
    notes = voxhalo("run", name, *words, "-o", "out.nii").stderr
    return load(voxhalo.folder / "out.nii"), notes


def refuse(voxhalo, content, *words, name="in.nii"):
    """Gives the error for these bytes, after checking that an old output survives."""
    (voxhalo.folder / name).write_bytes(content)
    (voxhalo.folder / "out.nii").write_bytes(b"old")
    message = voxhalo.fails("run", name, *words, "-o", "out.nii", status=3)
    assert (voxhalo.folder / "out.nii").read_bytes() == b"old"
    assert f"{name}: " in message
    return message
