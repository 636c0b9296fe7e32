#!/usr/bin/env python3
"""Writes a folder of seeds and a dictionary for each target in tests/fuzz.

A seed's first byte holds the choices that its target lists, and a byte 1 parts several files.
"""

import argparse
import bz2
import gzip
import itertools
import random
import re
import struct
import zlib
from collections.abc import Iterable, Iterator
from pathlib import Path

from dicom_fuzz_seeds import dicom_seeds, dicom_words, stacks_seeds

ROOT = Path(__file__).resolve().parents[1]
STEP_REFERENCE = (ROOT / "docs/steps.md").read_text(encoding="utf-8")
RANDOM = random.Random(1)

Seed = tuple[int, bytes]  # the choices, and the rest

# NIfTI's codes of voxel types, and the bytes of each.
NIFTI_TYPES = {2: 1, 4: 2, 8: 4, 16: 4, 32: 8, 64: 8, 128: 3, 256: 1, 512: 2, 768: 4}
NIFTI_TYPES |= {1024: 8, 1280: 8, 1536: 16, 2304: 4}


def nifti(magic: bytes, order: str, code: int) -> bytes:
    wide = b"2" in magic
    start = 544 if wide else 352
    header = bytearray(start)

    def put(narrow_place: tuple[int, str], wide_place: tuple[int, str], *values: object) -> None:
        offset, layout = wide_place if wide else narrow_place
        struct.pack_into(order + layout, header, offset, *values)

    put((0, "i"), (0, "i"), start - 4)
    put((344, "4s"), (4, "8s"), magic + b"\0\r\n\x1a\n")
    put((40, "8h"), (16, "8q"), RANDOM.choice([2, 3, 4]), 3, 2, 2, 2, 1, 1, 1)
    put((70, "2h"), (12, "2h"), code, 8 * NIFTI_TYPES[code])
    put((76, "8f"), (104, "8d"), RANDOM.choice([1, -1]), 0.7, 0.8, 2.5, 1, 0, 0, 0)
    put((108, "f"), (168, "q"), start)
    put((112, "2f"), (176, "2d"), *RANDOM.choice([(0, 0), (1, 0), (1, -1024), (0.25, 3)]))
    put((123, "B"), (500, "i"), RANDOM.randrange(4))
    put((68, "h"), (504, "i"), RANDOM.choice([0, 0, 1002]))
    put((328, "16s"), (508, "16s"), RANDOM.choice([b"", b"mask"]))
    put((252, "2h"), (344, "2i"), RANDOM.randrange(2), RANDOM.randrange(3))
    put((256, "6f"), (352, "6d"), 0, 0.6, 0.8, -90, 12.5, 30)
    put((280, "12f"), (400, "12d"), -0.7, 0, 0, 90, 0, 0.8, 0.1, -126, 0, 0, 2.5, -72)
    values = RANDOM.choice([range(2), range(256)])
    return bytes(header) + bytes(RANDOM.choices(values, k=24 * NIFTI_TYPES[code]))


def nifti_seeds() -> Iterator[Seed]:
    magics = [b"n+1", b"ni1", b"n+2", b"ni2", b"\0\0\0"]
    for magic, order, code in itertools.product(magics, "<>", NIFTI_TYPES):
        by_voxel_file = RANDOM.choice([0, 2]) if b"+" not in magic else 0
        choices = RANDOM.choice([0, 0, 0, 0, 1, 4, 8, 16, 25]) | by_voxel_file
        yield choices, nifti(magic, order, code)


def gzip_member(content: bytes, level: int, strategy: int, has_fields: bool) -> bytes:
    header = b"\x1f\x8b\x08" + (b"\x1e" if has_fields else b"\0") + bytes(6)
    if has_fields:
        header += b"\6\0BC\2\0\0\0" + b"scan.nii\0" + b"a comment\0"
        header += struct.pack("<H", zlib.crc32(header) & 0xFFFF)
    packer = zlib.compressobj(level, wbits=-15, strategy=strategy)
    stream = packer.compress(content[:200]) + packer.flush(zlib.Z_SYNC_FLUSH)
    stream += packer.compress(content[200:]) + packer.flush()
    return header + stream + struct.pack("<2I", zlib.crc32(content), len(content))


def gzip_of_blocks(count: int, flush: int) -> bytes:
    """Short blocks with their own codes, whose matches reach into those before."""
    packer = zlib.compressobj(6, wbits=31)
    parts = (bytes(RANDOM.choices(b"aaaabbc\0", k=RANDOM.randrange(300))) for _ in range(count))
    return b"".join(packer.compress(part) + packer.flush(flush) for part in parts) + packer.flush()


def gzip_of_long_codes() -> bytes:
    """Counts that grow like Fibonacci's numbers give the longest codes for the fewest symbols."""
    counts = [round(1.7**rank) for rank in range(13)]
    literals = RANDOM.sample(range(13), sum(counts), counts=counts)
    distances = [193, 129, 97, 65, 49, 33, 25, 17, 13, 9, 7]
    matches = bytearray(RANDOM.randbytes(200))
    for distance, count in zip(distances, counts, strict=False):
        for _ in range(count):
            matches += RANDOM.randbytes(3)
            matches += matches[-distance : 3 - distance]
    first = gzip_member(bytes(200) + bytes(literals), 6, zlib.Z_HUFFMAN_ONLY, False)
    return first + gzip.compress(matches, mtime=0)


def gzip_seeds() -> Iterator[Seed]:
    contents = [
        b"",
        bytes(70000),
        bytes(RANDOM.choices(b"aaaabbc\0", k=400)),
        nifti(b"n+1", "<", 4),
    ]
    ways = [(0, 0), (1, zlib.Z_FIXED), (6, zlib.Z_HUFFMAN_ONLY), (6, zlib.Z_RLE), (9, 0)]
    ends = [b"", bytes(9), b"other bytes", gzip.compress(b"a second member", mtime=0)]
    for content, way, end in itertools.product(contents, ways, ends):
        file = gzip_member(content, *way, RANDOM.random() < 0.3) + end
        if len(file) < 1000:
            cut = RANDOM.randrange(min(len(file), 256))
            yield RANDOM.randrange(256), bytes([cut]) + file
    flushes = [zlib.Z_BLOCK, zlib.Z_PARTIAL_FLUSH, zlib.Z_SYNC_FLUSH]
    for count, flush, members in itertools.product([2, 4, 9], flushes, [1, 1, 2, 3]):
        file = b"".join(gzip_of_blocks(count, flush) for _ in range(members))
        yield RANDOM.randrange(256), RANDOM.randbytes(1) + file
    for cut in range(0, 256, 23):
        yield 1, bytes([cut]) + gzip_of_blocks(4, zlib.Z_BLOCK) + gzip_of_long_codes()


def png_rows(width: int, height: int, pixel_bits: int, interlaced: bool) -> bytes:
    adam7 = [(0, 0, 8, 8), (4, 0, 8, 8), (0, 4, 4, 8), (2, 0, 4, 4), (0, 2, 2, 4), (1, 0, 2, 2)]
    rows = b""
    for x, y, across, down in [*adam7, (0, 1, 1, 2)] if interlaced else [(0, 0, 1, 1)]:
        row_bytes = (len(range(x, width, across)) * pixel_bits + 7) // 8
        for _ in range(y, height if row_bytes else 0, down):
            rows += bytes([RANDOM.randrange(5)]) + RANDOM.randbytes(row_bytes)
    return rows


def png_seeds() -> Iterator[Seed]:
    # Colour types, with their samples in a pixel and their depths.
    kinds = [(0, 1, [1, 2, 4, 8, 16]), (2, 3, [8, 16]), (3, 1, [1, 2, 4, 8])]
    kinds += [(4, 2, [8, 16]), (6, 4, [8, 16])]
    extras = [(b"gAMA", bytes([0, 0, 177, 143])), (b"tRNS", bytes(2)), (b"tEXt", b"Title\0CT")]
    for (colour, samples, depths), interlaced in itertools.product(kinds, [False, True]):
        for depth in depths:
            chunks = [(b"IHDR", struct.pack(">2I5B", 5, 3, depth, colour, 0, 0, interlaced))]
            if colour == 3:
                greys = bytes(at // 3 for at in range(3 << depth))
                chunks.append((b"PLTE", greys if interlaced else RANDOM.randbytes(3 << depth)))
            rows = png_rows(5, 3, samples * depth, interlaced)
            chunks += [RANDOM.choice(extras), (b"IDAT", rows), (b"IEND", b"")]
            bare, whole = b"", b"\x89PNG\r\n\x1a\n"
            for name, content in chunks:
                bare += struct.pack(">I", len(content)) + name + content
                body = name + (zlib.compress(content) if name == b"IDAT" else content)
                whole += struct.pack(">I", len(body) - 4) + body
                whole += struct.pack(">I", zlib.crc32(body))
            yield RANDOM.choice([0, 2, 4, 6]), bare
            yield 1, whole


# What the manual's examples leave out, with the files that the target provides.
CHAINS = """\
gaussian --sigma 1,2vox,0 --truncate 2 --border mirror save out.nii.gz median --size 3,5,1
median --size 7 --border constant threshold --classes 3 --within labels.nii save d/out.hdr
threshold --method li as m use input threshold --method triangle --within @m or @given
grow --seed 4,4,3 --seed-ras 0,0,0 --confidence 2.5 --iterations 2 --radius 1 --connectivity 26
grow --seeds labels.nii --lower -900 --upper 800 --max-volume 50vox --tighten upper
grow --seed-lps 0,0,0 --tolerance 900 --max-volume 0.1ml --tighten lower
grow-labels --seeds labels.nii --within labels.nii --connectivity 18 save d/{k}.png
threshold --method yen keep --largest 2 --min-volume 2vox --not-touching i,left label
threshold --lower 0 fill --per-slice axial close --radius 1,1,3 distance --signed
nan --to 0 rescale --slope 0.5 --offset=3 mask labels.nii --outside nan binarize save a.nii or a.nii
load labels.nii select --labels "0, 1,3-5,2147483647,left lung" relabel --by size save a.nii
load labels.nii relabel --map 1=2,2=1,3-70000=256,0=65536,Liver=0 select --labels 1-300 fill
version 1 # a comment\\r\\nrecipe a.txt \\\\\\n save "a b.nii"\\1recipe d/b.txt invert\\1median
recipe a.txt\\1recipe d/b.txt\\1recipe b.txt
"""


def chain_seeds() -> Iterator[Seed]:
    chains = re.findall(r"^voxhalo run \S+ (.*) -o ", STEP_REFERENCE, re.M)
    chains += [line.encode().decode("unicode_escape") for line in CHAINS.splitlines()]
    for text in chains:
        for image in range(4):
            yield image | RANDOM.choice([0, 4, 8]), text.encode()
        yield 8, text.encode()
    yield 8, chains[0].encode("utf-16")
    for recipe in sorted((ROOT / "recipes").glob("*.txt")):
        yield 8, re.sub(rb"#.*\n", b"", recipe.read_bytes())


def chain_words() -> Iterator[str]:
    for name in re.findall(r"^### (\S+)", STEP_REFERENCE, re.M):
        yield f" {name} "
    for option, rest in re.findall(r"^\| `(--[a-z-]+)(.*)", STEP_REFERENCE, re.M):
        yield f" {option} "
        yield from (f" {option} {value}" for value in re.findall(r"`([a-z0-9]+)`", rest))
    yield from ["@input", "@given", "labels.nii", "series.nii", "slice.png", "d/", "{k}", ".img.gz"]
    yield from ["vox", "mm", "ml", "inf", "nan", "1e-320", "1e38", "2147483647", "-0", "0x1p-140"]
    yield from ["\N{EN DASH}", "\N{NO-BREAK SPACE}", "\ufeff", "\\\n", "version 1", "recipe lungs"]


def list_seeds() -> Iterator[Seed]:
    rows = [
        ["id", "input", "seed", "lower", "mask", "status"],
        ["007", "d/a.nii.gz", '"(1,2,3)"', '"-500,5"', "m.nii", '"two\nlines ""here"""'],
        ["MAR1", "=é.nii", '"4,5,6"', "-1.5", "@m", "TRUE"],
        ["1e5", "d/a.nii.gz", "", "", "", "12:30 pm"],
    ]
    report = [
        ["input", "status", "voxels", "output", "fingerprint", "output_stamp", "mine"],
        ["d/a.nii.gz", "ok", '"1,5"', "d_a.nii", "0123456789abcdef", "0123", "x"],
        ["'=é.nii", "failed", "", "", "unplanned", "", "'007"],
        ["other.nii", "changed", "3", "", "", "", ""],
    ]
    for separator, end, start in itertools.product(",;\t", ["\n", "\r\n", "\r"], ["", "\ufeff"]):
        texts = [start + end.join(map(separator.join, table)) + end for table in (rows, report)]
        yield RANDOM.randrange(8), "\1".join(texts).encode()
        yield RANDOM.randrange(8), f"sep={separator}{end}{texts[1]}".encode()
    yield 0, "input\tid\r\nä.nii\t1\r\n".encode("utf-16")


def list_words() -> Iterator[str]:
    yield from ["input", "list_", "fingerprint", "output", "status", "seed", "stem", "sep=", "ok"]
    yield from ['""', "\r\n", "\ufeff", "{{", "}}", "{row}", "C:\\", ".nii", "PK\3\4"]


NAMES_FILES = [
    '# ITK-SNAP\n0 0 0 0 0 0 0 "Clear Label"\n1 255 0 51 0.5 1 1 "left lung"\n',
    "#ctTType 1\n1 rib_1 255 0 51 0 2 # bone\n2 'rib 2' 1 2 3 0\n3\trib 3\t1\t2\t3\t0\t1\n",
    "1 Leber ä\n2 a]]>b\n1 Leber ä\n",
    'LabelValue,Name,Color_R,Color_G,Color_B,Type_CodeMeaning\n1,"a, ""b""",1,2,3,\n2,,,,,Rib\n',
    '{"labels": {"background": 0, "whole": [1, 2], "core": [2], "3": "liver"}}',
    "NRRD0004\nSegment0_Color:=1 0 0.2\nSegment0_LabelValue:=2\nSegment0_Layer:=0\n"
    "Segment0_Name:=a\nSegment1_LabelValue:=3\nSegment1_Layer:=0\nSegment1_Name:=b\n\nvoxels",
]
LABEL_TABLE = b"""<CaretExtension><LabelTable><!-- two labels -->
<Label Key="1" Red="1.0" Green="0.5" Blue="0" Alpha="1"><![CDATA[liver]]></Label>
<Label Key='2'> a &amp; &#233;&#x809d; </Label><Label Key="3"/></LabelTable></CaretExtension>"""


def names_seeds() -> Iterator[Seed]:
    for text, end in itertools.product(NAMES_FILES, ["\n", "\r\n"]):
        for encoding in ["utf-8", "utf-8-sig", "utf-16"]:
            yield RANDOM.choice([0, 2]), text.replace("\n", end).encode(encoding)
    yield from [(1, LABEL_TABLE), (3, LABEL_TABLE)]


def names_words() -> Iterator[str]:
    yield from ["]]>", "<![CDATA[", "</Label>", '<Label Key="', "&#x", "&lt;", "\\u0000", "\\\\"]
    yield from ["2147483647", "1e-320", '""', " # ", "\N{NO-BREAK SPACE}", "\uffff", "x" * 60]
    yield from ["TypeModifier_CodeMeaning", "index", "Segment2_Name:=", "\r\n", "\t", ";"]


def nifti_words() -> Iterator[bytes]:
    numbers = [float("nan"), float("inf"), 1e-44, 3e38, -1, 1, 65536, 2**31]
    yield from (struct.pack(layout, one) for one in numbers for layout in ("<f", "<d"))
    yield from (struct.pack("<d", one) for one in (1e-320, 1e-200, 1e200, 1.7e308))


def png_words() -> Iterator[bytes]:
    yield from b"IHDR PLTE IDAT IEND tRNS sBIT iCCP zTXt iTXt pHYs sCAL eXIf acTL".split()


NRRD_AXES = [
    "dimension: 3\nsizes: 4 3 2\nspace: LPS\nspace origin: (1,-2.5,3e2)\n"
    'space directions: (0.6,0.8,0) (-0.8,0.6,0) (0,0.1,2)\nspace units: "mm" "cm" "m"\n',
    "dimension: 4\nsizes: 2 2 3 2\nspace: RAS\nkinds: list domain domain domain\n"
    "space directions: none (1,0,0) (0,2,0) (0,0,3)\nSegment0_Name:=a\nSegment1_Name:=b\n",
    "dimension: 4\nsizes: 2 2 3 2\nspace dimension: 4\nvoxhalo:=mask no-orientation\n"
    "space directions: (1,0,0,0) (0,1,0,0) (0,0,1,0) (0,0,0,2)\n",
    "dimension: 2\nsizes: 4 6\nspace: LAS\nspace directions: (1,0,1) (0,2,0)\n# a remark\n"
    "Segment0_Name:=a\\\\b\nSegment0_LabelValue:=2\nSegment0_Color:=1 0 0.5\n",
    "dimension: 3\nsizes: 4 3 2\nspacings: 1 nan -2\naxis mins: 0 1 nan\naxis maxs: 3 9 nan\n"
    'centers: cell node ???\nunits: "mm" "um" ""\n',
    "dimension: 1\nsizes: 24\n",
]
METAIMAGE_AXES = [
    "NDims = 3\nDimSize = 4 3 2\nTransformMatrix = 0.6 0.8 0 -0.8 0.6 0 0 0.1 1\n"
    "Offset = 1 -2.5 3e2\nElementSpacing = 0.7 0.8 2.5\n",
    "NDims = 2\nDimSize = 4 2\nElementNumberOfChannels = 3\nElementSize = 1 2\nvoxhalo = labels\n",
    "ObjectType = Image\nNDims = 5\nDimSize = 2 1 2 3 2\nPosition = 1 2 3 4 5\n",
    "NDims = 3\nDimSize = 4 3 2\nAnatomicalOrientation = RAI\nDistanceUnits = cm\n"
    "ElementToIntensityFunctionSlope = 2\nElementToIntensityFunctionOffset = -1024\n",
    "NDims = 1\nDimSize = 24\n",
]
# What follows is the content of the file "data".
DATA_FILE = b"\1\1\1\1"


def encoded_voxels(encoding: str, voxel_bytes: int) -> bytes:
    values = RANDOM.choices(RANDOM.choice([range(2), range(2, 100)]), k=24)
    raw = b"".join(value.to_bytes(voxel_bytes, "little") for value in values)
    return {
        "raw": raw,
        "gzip": gzip.compress(raw, mtime=0),
        "zlib": zlib.compress(raw),
        "bzip2": bz2.compress(raw),
        "text": " ".join(map(str, values)).encode() + b"\n",
        "hex": raw.hex().encode(),
    }[encoding]


def nrrd_seeds() -> Iterator[Seed]:
    types = {"uchar": 1, "short": 2, "uint32": 4, "int64": 8, "float": 4, "double": 8}
    encodings = ["raw", "gzip", "bzip2", "text", "hex"]
    skips = [("", b""), ("", b""), ("line skip: 2\n", b"a\nb\n"), ("byte skip: -1\n", b"")]
    for axes, encoding, is_detached in itertools.product(NRRD_AXES, encodings, [False, True]):
        name, (skip, skipped) = RANDOM.choice(list(types)), RANDOM.choice(skips)
        header = f"NRRD0004\ntype: {name}\n{axes}encoding: {encoding}\n{skip}"
        header += f"endian: {RANDOM.choice(['little', 'big'])}\n"
        end = b"data file: data\n" + DATA_FILE if is_detached else b"\n"
        voxels = skipped + encoded_voxels(encoding, types[name])
        yield RANDOM.choice([0, 0, 4, 8]) | RANDOM.randrange(4), header.encode() + end + voxels


def metaimage_seeds() -> Iterator[Seed]:
    types = {"UCHAR": 1, "CHAR": 1, "SHORT": 2, "LONG": 4, "FLOAT_ARRAY": 4, "DOUBLE": 8}
    ways = {"raw": "HeaderSize = -1", "text": "BinaryData = False"}
    ways |= {"gzip": "CompressedData = True", "zlib": "CompressedData = True"}
    for axes, encoding, is_detached in itertools.product(METAIMAGE_AXES, ways, [False, True]):
        name = RANDOM.choice(list(types))
        header = f"{axes}{ways[encoding]}\nElementType = MET_{name}\n"
        header += f"ElementByteOrderMSB = {RANDOM.choice([False, True])}\nElementDataFile = "
        end = b"data\n" + DATA_FILE if is_detached else b"LOCAL\n"
        voxels = encoded_voxels(encoding, types[name])
        yield RANDOM.choice([0, 0, 4, 8]) | RANDOM.randrange(4), header.encode() + end + voxels


def header_words(headers: list[str], folder: str) -> Iterator[str]:
    """The seeds' lines, and the names that the reader knows."""
    for header in headers:
        yield from header.splitlines(keepends=True)
    for source in sorted((ROOT / "src/io" / folder).glob("*.c")):
        for names in re.findall(r'"([\w |-]{2,})"', source.read_text(encoding="utf-8")):
            yield from (name for name in names.split("|") if 0 < len(name) < 40)
    yield from ["nan", "-inf", "1e-320", "1e59", "1e-59", "1e308", "4294967296", "-1", "\r\n"]
    yield from ["no-position", "no-spacing-k", "values", "LIST", "%03d", "\ufeff"]


def write(folder: Path, seeds: Iterable[Seed], words: Iterable[str | bytes]) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for number, (choices, rest) in enumerate(seeds):
        (folder / str(number)).write_bytes(bytes([choices]) + rest)
    entries = sorted({word.encode() if isinstance(word, str) else word for word in words})
    lines = ("".join(f"\\x{byte:02x}" for byte in entry) for entry in entries)
    folder.with_suffix(".dict").write_text("".join(f'"{line}"\n' for line in lines))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    folder = parser.parse_args().folder
    write(folder / "chain", chain_seeds(), chain_words())
    write(folder / "gzip", gzip_seeds(), [gzip.compress(b"", mtime=0), b"\0\0\0\xff\xff"])
    write(folder / "list", list_seeds(), list_words())
    write(folder / "nifti", nifti_seeds(), nifti_words())
    write(folder / "png", png_seeds(), png_words())
    write(folder / "names", names_seeds(), names_words())
    write(folder / "nrrd", nrrd_seeds(), header_words(NRRD_AXES, "nrrd"))
    write(folder / "metaimage", metaimage_seeds(), header_words(METAIMAGE_AXES, "metaimage"))
    write(folder / "dicom", dicom_seeds(), dicom_words())
    write(folder / "stacks", stacks_seeds(), [b"\x80", b"\xf0"])


if __name__ == "__main__":
    main()
