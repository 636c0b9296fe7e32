"""Reading NRRD, against pynrrd, SimpleITK and headers that are written out here."""

import bz2
import gzip
import zlib

import nrrd
import numpy as np
import pytest
import SimpleITK as sitk
from conversions import flip_byte, refuse
from images import load
from numpy.testing import assert_allclose, assert_array_equal
from text_headers import (
    OBLIQUE,
    RAW,
    TO_RAS,
    VOXELS,
    info_of,
    itk_affine,
    knows_orientation,
    nrrd_bytes,
    voxels_of,
)

TEXT = " ".join(map(str, VOXELS.ravel("F"))).encode() + b"\n"
AXES = "(1,0,0) (0,2,0) (0,0,3)"


@pytest.mark.parametrize("encoding", ["raw", "gzip", "bzip2", "ascii"])
@pytest.mark.parametrize("dtype", ["i1", "u1", ">i2", "<u2", ">i4", "u4", ">i8", "u8", ">f4", "f8"])
def test_every_type_and_encoding_of_pynrrd(voxhalo, tmp_path, dtype, encoding):
    voxels = (VOXELS % 100 - (0 if "u" in dtype else 50)).astype(dtype)
    nrrd.write(str(tmp_path / "a.nhdr"), voxels, {"encoding": encoding})
    voxhalo("run", "a.nhdr", "-o", "out.nii")
    assert_array_equal(load(tmp_path / "out.nii"), voxels)


SAME_VOXELS = {
    "CRLF": nrrd_bytes("# a remark", "a: b:=c", "content: x:=y", end="\r\n"),
    "spelling": nrrd_bytes("Type: Signed Short", "ENCODING:RAW ", type=None, encoding=None),
    "hex": nrrd_bytes(
        encoding="hex", endian="big", data=VOXELS.byteswap().tobytes("F").hex("\n", 9).encode()
    ),
    "commas": nrrd_bytes(encoding="txt", endian=None, data=TEXT.replace(b" ", b", ")),
    "zlib": nrrd_bytes(encoding="gz", data=zlib.compress(RAW)),
    "gzip members": nrrd_bytes(encoding="gz", data=gzip.compress(RAW[:7]) + gzip.compress(RAW[7:])),
    "bzip2 streams": nrrd_bytes(encoding="bz2", data=bz2.compress(RAW[:7]) + bz2.compress(RAW[7:])),
    "skips": nrrd_bytes(lineskip=2, byteskip=3, data=b"a\r\n" + b"b" * 9000 + b"\nabc" + RAW),
    "skips in gzip": nrrd_bytes(
        encoding="gzip", line_skip=1, byte_skip=3, data=b"a\n" + gzip.compress(b"abc" + RAW)
    ),
    "at the end": nrrd_bytes(byte_skip=-1, data=b"abc" + RAW),
    "at the end of gzip": nrrd_bytes(
        encoding="gzip", byte_skip=-1, data=gzip.compress(b"abc" + RAW)
    ),
}


@pytest.mark.parametrize("way", SAME_VOXELS)
def test_ways_to_store_the_same_voxels(voxhalo, way):
    assert_array_equal(voxels_of(voxhalo, SAME_VOXELS[way]), VOXELS, strict=True)


@pytest.mark.parametrize(
    ("space", "signs"),
    [
        ("left-posterior-superior", [-1, -1, 1]),
        ("RAS", [1, 1, 1]),
        ("las", [-1, 1, 1]),
        ("scanner-xyz", [-1, -1, 1]),
    ],
)
def test_directions_are_columns_in_the_named_space(voxhalo, tmp_path, space, signs):
    own = np.diag([*signs, 1]) @ OBLIQUE
    header = {"space": space, "space directions": own[:3, :3].T, "space origin": own[:3, 3]}
    nrrd.write(str(tmp_path / "a.nrrd"), VOXELS, header)
    assert_array_equal(voxhalo.json("info", "a.nrrd")["affine"], OBLIQUE)
    assert knows_orientation(voxhalo, "a.nrrd")


@pytest.mark.parametrize(
    "fields",
    [
        {"spacings": "2 -3 4"},
        {"spacings": "2 3 4", "axis_mins": "5 6 7", "centerings": "node node node"},
        {"spacings": "2 3 4", "axis_mins": "5 6 7"},
    ],
    ids=str,
)
def test_a_spacing_alone_is_placed_as_itk_does_but_gives_no_orientation(voxhalo, tmp_path, fields):
    (tmp_path / "a.nrrd").write_bytes(nrrd_bytes(**fields))
    expected = itk_affine(sitk.ReadImage(tmp_path / "a.nrrd"))
    assert_array_equal(voxhalo.json("info", "a.nrrd")["affine"], expected)
    assert not knows_orientation(voxhalo, "a.nrrd")


@pytest.mark.parametrize(
    ("fields", "spacing"),
    [
        ({"space_directions": AXES, "space_units": '"cm" "microns" "m"'}, [10, 0.002, 3000]),
        (
            {"space_directions": "( 1, 0, 0 )(0,2,0)  (0,0,3)", "space_units": '"" "mm" ""'},
            [1, 2, 3],
        ),
        ({"spacings": "1 2 3", "units": '"cm" "mm" "\u00b5m"'}, [10, 2, 0.003]),
        ({"axis_mins": "0 0 0", "axis_maxs": "10 6 9", "centers": "cell node ???"}, [2, 2, 3]),
    ],
    ids=str,
)
def test_units_and_extents_give_the_spacing(voxhalo, fields, spacing):
    assert_allclose(info_of(voxhalo, nrrd_bytes(**fields))["spacing_mm"], spacing)


def test_units_apply_to_the_origin(voxhalo):
    content = nrrd_bytes(
        space="RAS", space_directions=AXES, space_origin="(1,2,3)", space_units='"m" "m" "m"'
    )
    assert_array_equal(np.array(info_of(voxhalo, content)["affine"])[:3, 3], [1000, 2000, 3000])


@pytest.mark.parametrize("output", ["o.nii", "o.nrrd", "o.mha"])
@pytest.mark.parametrize(
    "fields",
    [{"spacings": "1 2 NaN"}, {"space_directions": AXES, "space_units": '"px" "px" "px"'}],
    ids=str,
)
def test_an_unknown_spacing_stays_unknown(voxhalo, fields, output):
    assert info_of(voxhalo, nrrd_bytes(**fields))["voxel_mm3"] is None
    voxhalo("run", "in", "-o", output)
    assert voxhalo.json("info", output)["voxel_mm3"] is None
    voxhalo("run", "in", "--spacing", "1,2,4", "-o", output)
    assert voxhalo.json("info", output)["voxel_mm3"] == 8


def test_a_slice_in_space_gets_its_normal(voxhalo):
    content = nrrd_bytes(dimension=2, sizes="5 12", space="RAS", space_directions="(0,2,0) (0,0,3)")
    assert_array_equal(np.array(info_of(voxhalo, content)["affine"])[:3, 2], [1, 0, 0])


@pytest.mark.parametrize("place", range(4))
@pytest.mark.parametrize("told_by", ["space_directions", "kinds", "spacings", "time"])
def test_volumes_may_lie_along_any_axis(voxhalo, place, told_by):
    series = np.stack([VOXELS, VOXELS + 1], -1)
    stored = np.moveaxis(series, 3, place)
    in_space, other = {
        "space_directions": (AXES, "none"),
        "kinds": ("domain space domain", "RGB-color"),
        "spacings": ("1 2 3", "nan"),
        "time": (AXES.replace(")", ",0)"), "(0,0,0,2.5)"),
    }[told_by]
    words = " ".join([*in_space.split()[:place], other, *in_space.split()[place:]])
    fields = {"space": "LPST", "space_directions": words} if told_by == "time" else {told_by: words}
    sizes = " ".join(map(str, stored.shape))
    content = nrrd_bytes(dimension=4, sizes=sizes, data=stored.tobytes("F"), **fields)
    assert_array_equal(voxels_of(voxhalo, content), series)
    assert_array_equal(voxels_of(voxhalo, content, "--volume", 1), VOXELS + 1)
    if told_by != "kinds":
        assert_array_equal(voxhalo.json("info", "in")["affine"], TO_RAS @ np.diag([1, 2, 3, 1]))


GZIP = gzip.compress(RAW)
BAD_FILES = {
    "version": (b"NRRD0009" + nrrd_bytes()[8:], "version"),
    "no end": (nrrd_bytes(data=b"")[:-1], "truncated"),
    "endless": (b"NRRD0004\n" + b"#\n" * (9 << 20), "16 MiB"),
    "gzipped whole": (gzip.compress(nrrd_bytes()), "gunzip"),
    "misspelt": (nrrd_bytes(space_directons=AXES), "line 7"),
    "repeated": (nrrd_bytes("sizes: 3 4 5"), "repeats"),
    "type": (nrrd_bytes(type="block"), "`type`"),
    "no endian": (nrrd_bytes(endian=None), "`endian`"),
    "encoding": (nrrd_bytes(encoding="zrl"), "`encoding`"),
    "rank": (nrrd_bytes(dimension=17), "`dimension`"),
    "few sizes": (nrrd_bytes(sizes="5 12"), "`sizes`"),
    "empty axis": (nrrd_bytes(sizes="5 4 0"), "`sizes`"),
    "overflow": (nrrd_bytes(sizes="4294967296 4294967296 3"), "2^48"),
    "huge": (nrrd_bytes(sizes="9999 9999 9999"), "claims"),
    "huge gzip": (nrrd_bytes(sizes="9999 9999 9999", encoding="gzip", data=GZIP), "claims"),
    "huge text": (nrrd_bytes(sizes="9999 9999 9999", encoding="text", data=TEXT), "claims"),
    "a slice too few": (nrrd_bytes(sizes="5 4 2", encoding="gzip", data=GZIP), "whole slices"),
    "skip": (nrrd_bytes(byte_skip=-5), "`byte skip`"),
    "lines": (nrrd_bytes(line_skip=999), "lines"),
    "space": (nrrd_bytes(space="up"), "`space`"),
    "short vector": (nrrd_bytes(space="LPS", space_directions="(1,0) (0,1) none"), "directions`"),
    "flat": (nrrd_bytes(space_directions="(1,0,0) (0,1,0) (0,0,0)"), "no grid"),
    "origin": (nrrd_bytes(space_directions=AXES, space_origin="(0,inf,0)"), "no grid"),
    "four in space": (
        nrrd_bytes(dimension=4, sizes="5 2 3 2", space_directions=AXES + " (1,1,1)"),
        "three axes",
    ),
    "checksum": (nrrd_bytes(encoding="gzip", data=flip_byte(GZIP, -6)), "checksum"),
    "not gzip": (nrrd_bytes(encoding="gzip"), "damaged"),
    "bzip2": (nrrd_bytes(encoding="bzip2", data=flip_byte(bz2.compress(RAW), 11)), "bzip2 data"),
    "cut number": (nrrd_bytes(encoding="text", data=TEXT[:-2]), "add a line end"),
    "more numbers": (nrrd_bytes(encoding="text", data=TEXT + b"1\n"), "more text"),
    "no number": (nrrd_bytes(encoding="text", data=b"x" + TEXT), "not a number"),
    "wide number": (nrrd_bytes(encoding="text", type="uchar", data=TEXT), "does not fit"),
    "no hex": (nrrd_bytes(encoding="hex", data=b"g" * 240), "hex"),
    "list": (nrrd_bytes("data file: LIST 2", "a.raw", "b.raw", data=b""), "cat FILES"),
    "pattern": (nrrd_bytes("data file: s%03d.raw 1 3 1", data=b""), "cat FILES"),
}


@pytest.mark.parametrize("fault", BAD_FILES)
def test_bad_files_are_refused_by_cause(voxhalo, fault):
    content, cause = BAD_FILES[fault]
    assert cause in refuse(voxhalo, content, name="in.nrrd")
