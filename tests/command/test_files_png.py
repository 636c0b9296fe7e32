"""PNG files and folders through the command, against pypng, Pillow and nibabel."""

import struct
import zlib

import nibabel as nib
import numpy as np
import png
import pytest
from PIL import Image

COLOURS = [(0, 0, 0), (200, 0, 0), (0, 200, 0), (9, 9, 9)]


def save_png(path, rows, greyscale=True, **options):
    rows = np.asarray(rows)
    with open(path, "wb") as file:
        writer = png.Writer(rows.shape[1], rows.shape[0], greyscale=greyscale, **options)
        writer.write(file, rows.reshape(len(rows), -1).tolist())


def load_png(path):
    """Stored samples as [row, column, channel], and pypng's description."""
    width, height, rows, info = png.Reader(bytes=path.read_bytes()).read()
    return np.array(list(rows), np.int64).reshape(height, width, -1), info


def save_nifti(path, voxels):
    nib.save(nib.Nifti1Image(voxels, np.eye(4)), path)


def values(path):
    return np.asanyarray(nib.load(path, mmap=False).dataobj)


@pytest.mark.parametrize("interlace", [False, True])
@pytest.mark.parametrize("bits", [1, 2, 4, 8, 16])
def test_grey_is_not_stretched(voxhalo, tmp_path, bits, interlace):
    rows = np.random.default_rng(bits).integers(0, 2**bits, (11, 13))
    save_png(tmp_path / "in.png", rows, bitdepth=bits, interlace=interlace)
    voxhalo("run", "in.png", "-o", "out.nii")
    np.testing.assert_array_equal(values(tmp_path / "out.nii").T, rows)


@pytest.mark.parametrize("mode", ["LA", "RGB", "RGBA", "P"])
@pytest.mark.parametrize("coloured", [False, True])
def test_colour_becomes_luma_and_alpha_is_dropped(voxhalo, tmp_path, mode, coloured):
    pixels = np.random.default_rng(1).integers(0, 256, (9, 8, 4), np.uint8)
    if not coloured:
        pixels[..., 1] = pixels[..., 2] = pixels[..., 0]
    image = Image.fromarray(pixels)
    image = image.convert("RGB").quantize() if mode == "P" else image.convert(mode)
    image.save(tmp_path / "in.png")
    notes = voxhalo("run", "in.png", "-o", "out.nii").stderr
    np.testing.assert_array_equal(values(tmp_path / "out.nii").T, image.convert("L"))
    assert ("luma" in notes) == (coloured and mode != "LA")


def test_a_coloured_palette_given_as_labels_is_its_indices(voxhalo, tmp_path):
    red_black_green = [(255, 0, 0), (0, 0, 0), (0, 255, 0)]
    save_png(tmp_path / "in.png", [[0, 1, 0, 2]], greyscale=False, palette=red_black_green)
    voxhalo("run", "in.png", "label", "-o", "out.nii")
    assert values(tmp_path / "out.nii").T.tolist() == [[0, 1, 0, 2]]


def test_a_mask_is_0_and_255_even_after_nifti(voxhalo, tmp_path):
    save_png(tmp_path / "in.png", [[5, 50]])
    voxhalo("run", "in.png", "threshold", "--lower", 9, "-o", "direct.png")
    voxhalo("run", "in.png", "threshold", "--lower", 9, "-o", "mask.nii")
    voxhalo("run", "mask.nii", "-o", "later.png")
    assert values(tmp_path / "mask.nii").ravel().tolist() == [0, 1]
    for name in ("direct.png", "later.png"):
        assert load_png(tmp_path / name)[0].ravel().tolist() == [0, 255]


def test_a_given_spacing_reaches_nifti(voxhalo, tmp_path):
    save_png(tmp_path / "in.png", [[1, 2]])
    voxhalo("run", "in.png", "--spacing", "0.5,0.25", "-o", "out.nii")
    header = nib.load(tmp_path / "out.nii").header
    assert header.get_zooms() == (0.5, 0.25)
    assert (header.get_xyzt_units()[0], header["qform_code"], header["sform_code"]) == ("mm", 0, 0)


@pytest.mark.parametrize(
    ("dtype", "last", "bits"),
    [
        ("uint8", 255, 8),
        ("uint16", 3, 16),
        ("int16", 255, 8),
        ("int32", 256, 16),
        ("float32", -0.4, 8),
        ("float32", 255.6, 16),
        ("float32", 65535.4, 16),
    ],
)
def test_all_slices_share_the_least_depth(voxhalo, tmp_path, dtype, last, bits):
    voxels = np.arange(3 * 2 * 12).reshape(3, 2, 12).astype(dtype)
    voxels[-1, -1, -1] = last
    save_nifti(tmp_path / "in.nii", voxels)
    notes = voxhalo("run", "in.nii", "-o", "out/s{k}.png").stderr
    assert ("rounded" in notes) == (dtype == "float32")
    assert len(list((tmp_path / "out").iterdir())) == 12
    for k in range(12):
        rows, info = load_png(tmp_path / f"out/s{k}.png")
        assert info["bitdepth"] == bits
        np.testing.assert_array_equal(rows[..., 0].T, np.rint(voxels[..., k]))


@pytest.mark.parametrize("value", [-1, 65536, np.nan, np.inf])
def test_values_beyond_png_point_to_window(voxhalo, tmp_path, value):
    save_nifti(tmp_path / "in.nii", np.array([[[1, value]]], np.float32))
    assert "window" in voxhalo.fails("run", "in.nii", "-o", "out/{k}.png", status=3)


def test_volumes_do_not_fit_one_png(voxhalo, tmp_path):
    save_nifti(tmp_path / "in.nii", np.ones((2, 2, 2, 2), np.uint8))
    assert "--volume" in voxhalo.fails("run", "in.nii", "-o", "out/{k}.png", status=3)
    assert "{k}" in voxhalo.fails("run", "in.nii", "--volume", 0, "-o", "out.png", status=3)


def test_stale_slices_are_noted(voxhalo, tmp_path):
    for slices, stale in ((3, False), (3, False), (2, True)):
        save_nifti(tmp_path / "in.nii", np.ones((2, 2, slices), np.uint8))
        assert ("out/2.png" in voxhalo("run", "in.nii", "-o", "out/{k}.png").stderr) == stale


def test_a_folder_is_read_in_natural_order(voxhalo, tmp_path):
    (tmp_path / "in").mkdir()
    for k, name in enumerate(["s1.png", "s2.PNG", "s09.png", "s010.png", "s11.png"]):
        save_png(tmp_path / "in" / name, [[k, 100 * k]], bitdepth=8 if k < 3 else 16)
    (tmp_path / "in/._s1.png").write_text("not a slice")
    (tmp_path / "in/notes.txt").write_text("not a slice")
    assert "16 bits" in voxhalo("run", "in", "-o", "out.nii").stderr
    assert values(tmp_path / "out.nii")[:, 0].tolist() == [[0, 1, 2, 3, 4], [0, 100, 200, 300, 400]]


def test_bad_folders_are_refused(voxhalo, tmp_path):
    def message():
        return voxhalo.fails("run", "in", "-o", "out.nii", status=3)

    (tmp_path / "in").mkdir()
    assert "no .png" in message()
    save_png(tmp_path / "in/1.png", [[1, 2]])
    save_png(tmp_path / "in/2.png", [[1, 2, 3]])
    assert "in/2.png: is 3x1 but in/1.png is 2x1" in message()
    (tmp_path / "in/2.png").write_bytes((tmp_path / "in/1.png").read_bytes()[:-14])
    assert "in/2.png: the PNG is damaged (truncated)" in message()


@pytest.mark.parametrize(
    ("side", "colour_type", "cause"), [(10**6, 0, "claims more"), (1, 3, "outside the palette")]
)
def test_impossible_pngs_are_refused(voxhalo, tmp_path, side, colour_type, cause):
    chunks = [
        (b"IHDR", struct.pack(">IIBBBBB", side, side, 8, colour_type, 0, 0, 0)),
        (b"PLTE", bytes(3)),
        (b"IDAT", zlib.compress(b"\0\7")),
        (b"IEND", b""),
    ]
    with open(tmp_path / "in.png", "wb") as file:
        png.write_chunks(file, chunks)
    assert cause in voxhalo.fails("run", "in.png", "-o", "out.nii", status=3)


def test_published_files_agree_with_pypng(voxhalo, tmp_path, data):
    paths = sorted(data.glob("png/*/*.png"))
    assert paths
    for path in paths:
        samples, info = load_png(path)
        if info["planes"] == 1 and not info["greyscale"]:
            samples = np.array(info["palette"])[samples[..., 0]]
        voxhalo("run", path, "-o", "out.nii")
        found = values(tmp_path / "out.nii").T
        assert found.dtype == (np.uint16 if info["bitdepth"] == 16 else np.uint8), path
        if info["greyscale"]:
            np.testing.assert_array_equal(found, samples[..., 0], str(path))
        else:
            # Rounding, and weights that are kept in 65536ths.
            allowed = 0.5 + samples.max() / 65536
            exact = samples[..., :3] @ [0.299, 0.587, 0.114]
            np.testing.assert_allclose(found, exact, atol=allowed, rtol=0, err_msg=str(path))
