"""The seeds of the targets `dicom` and `stacks`, for generate_fuzz_seeds.py."""

import itertools
import re
import struct
import zlib
from collections.abc import Iterator
from pathlib import Path

TAG_LIST = Path(__file__).resolve().parents[1] / "src/io/dicom/tags.h"
TAGS = {
    name: (int(group, 16), int(number, 16), kind.upper().replace("XS", "US").replace("LT", "OW"))
    for name, group, number, kind in re.findall(
        r"X\((\w+), (0x\w+), (0x\w+), (\w+)\)", TAG_LIST.read_text(encoding="utf-8")
    )
} | {"PIXEL_DATA": (0x7FE0, 0x10, "OW")}
IMPLICIT, EXPLICIT, DEFLATED = "", ".1", ".1.99"
ITEM, SEQUENCE_END = b"\xfe\xff\x00\xe0", b"\xfe\xff\xdd\xe0" + bytes(4)

Value = str | int | bytes | list["Attributes"]
Attributes = dict[str, Value]


def segment(marker: int, content: bytes) -> bytes:
    return struct.pack(">BBH", 0xFF, marker, len(content) + 2) + content


def jpeg(marker: int, precision: int, tables: bytes, predictor: int, coded: bytes) -> bytes:
    frame = segment(marker, struct.pack(">BHHB3B", precision, 2, 2, 1, 1, 0x11, 0))
    scan = segment(0xDA, bytes([1, 1, 0, predictor, 0, 0]))
    return b"\xff\xd8" + frame + tables + scan + coded + b"\xff\xd9"


# Each is a constant frame of 2 x 2 pixels, under the ending of its transfer syntax.
STREAMS = {
    ".5": struct.pack("<16I", 2, 64, 66, *[0] * 13) + b"\xfd\x01\xfd\x02",
    ".4.70": jpeg(0xC3, 12, segment(0xC4, bytes([0, 1, *[0] * 16])), 1, b"\x0f"),
    ".4.80": jpeg(0xF7, 12, b"", 0, b"\xf0"),
    ".4.81": jpeg(0xF7, 7, b"", 0, b"\xf0"),
    ".4.90": b"\xff\x4f"
    + segment(0x51, struct.pack(">H8IH3B", 0, 2, 2, 0, 0, 2, 2, 0, 0, 1, 11, 1, 1))
    + segment(0x52, bytes([0, 0, 0, 1, 0, 0, 4, 4, 0, 1]))
    + segment(0x5C, b"\x40\x60")
    + segment(0x90, struct.pack(">HIBB", 0, 15, 0, 1))
    + b"\xff\x93\x00\xff\xd9",
}


def with_length(head: bytes, content: bytes) -> bytes:
    content += bytes(len(content) % 2)
    return head + struct.pack("<I", len(content)) + content


def element(name: str, value: Value, is_explicit: bool) -> bytes:
    group, number, kind = TAGS[name]
    if isinstance(value, list):
        value = b"".join(with_length(ITEM, encode(each, is_explicit)) for each in value)
    elif isinstance(value, int):
        value = struct.pack("<H", value)
    elif isinstance(value, str):
        value = value.encode("latin-1")
    tag = struct.pack("<HH", group, number)
    if not is_explicit or kind in ("OW", "SQ", "UN"):
        return with_length(tag + (kind.encode() + bytes(2)) * is_explicit, value)
    value += bytes(len(value) % 2)
    return tag + kind.encode() + struct.pack("<H", len(value)) + value


def encode(attributes: Attributes, is_explicit: bool) -> bytes:
    names = sorted(attributes, key=TAGS.__getitem__)
    return b"".join(element(name, attributes[name], is_explicit) for name in names)


def dicom_file(syntax: str, attributes: Attributes) -> bytes:
    frames = int(str(attributes.get("NUMBER_OF_FRAMES", 1)))
    content = encode(attributes, syntax != IMPLICIT)
    if syntax in STREAMS:
        items = with_length(ITEM, b"") + with_length(ITEM, STREAMS[syntax]) * frames
        content += b"\xe0\x7f\x10\x00OB\0\0\xff\xff\xff\xff" + items + SEQUENCE_END
    else:
        content += element("PIXEL_DATA", bytes(range(8 * frames)), syntax != IMPLICIT)
    if syntax == DEFLATED:
        content = zlib.compress(content)[2:-4]
    meta = encode({"TRANSFER_SYNTAX": f"1.2.840.10008.1.2{syntax}"}, True)
    return bytes(128) + b"DICM\2\0\0\0UL\4\0" + struct.pack("<I", len(meta)) + meta + content


def folders() -> Iterator[list[Attributes]]:
    pixels: Attributes = {"ROWS": 2, "COLUMNS": 2, "BITS_ALLOCATED": 16, "BITS_STORED": 12}
    pixels |= {"SOP_CLASS": "1.2.840.10008.5.1.4.1.1.2", "SERIES_INSTANCE": "1.2", "HIGH_BIT": 11}
    plane: Attributes = {"ORIENTATION": "1\\0\\0\\0\\1\\0", "PIXEL_SPACING": "0.5\\2"}
    ct = pixels | plane
    ct |= {"MODALITY": "CT", "RESCALE_INTERCEPT": "-1024", "PADDING_VALUE": 0}
    mr = pixels | plane | {"MODALITY": "MR", "IMAGE_TYPE": "ORIGINAL\\PRIMARY\\M", "ECHO_TIME": "5"}
    mr |= {"CHARACTER_SET": "ISO_IR 100", "SERIES_DESCRIPTION": "Tête 3", "PATIENT_NAME": "A^Bc"}
    yield [ct | {"POSITION": f"0\\0\\{z}", "SOP_INSTANCE": f"1.{z}"} for z in (1, 2, 4)]
    yield [mr | {"POSITION": f"0\\0\\{k % 2}", "RESCALE_SLOPE": f"{k}.5"} for k in range(4)]
    groups: list[Attributes] = [{"POSITION_GROUP": [{"POSITION": f"0\\0\\{z}"}]} for z in (3, 1)]
    shared: Attributes = {"ORIENTATION_GROUP": [plane], "RESCALE_GROUP": [{"RESCALE_SLOPE": "2"}]}
    yield [mr | {"NUMBER_OF_FRAMES": "2", "PER_FRAME_GROUPS": groups, "SHARED_GROUPS": [shared]}]
    table: Attributes = {"LUT_DESCRIPTOR": struct.pack("<3H", 4, 1, 16), "LUT_DATA": bytes(8)}
    yield [pixels | {"MODALITY_LUT": [table], "PIXEL_REPRESENTATION": 1}]
    colour: Attributes = {"SAMPLES_PER_PIXEL": 3, "PHOTOMETRIC": "RGB", "BITS_ALLOCATED": 8}
    yield [pixels | colour | {"ROWS": 1, "PLANAR_CONFIGURATION": 1}]


def dicom_seeds() -> Iterator[tuple[int, bytes]]:
    for syntax, folder in itertools.product([IMPLICIT, EXPLICIT, DEFLATED, *STREAMS], folders()):
        yield 1, b"NEXT".join(dicom_file(syntax, attributes) for attributes in folder)


def dicom_words() -> Iterator[str | bytes]:
    yield from (element(name, b"1 ", True) for name in TAGS)
    yield from ["NEXT", "LOCALIZER", "MOSAIC", "MONOCHROME1", "YBR_FULL"]
    yield from ["1e30", "-1e-30", "9999999", "\\"]
    yield from [ITEM, SEQUENCE_END, b"\xff\xff\xff\xff", b"\xfc\xff\xfc\xff"]


def stacks_seeds() -> Iterator[tuple[int, bytes]]:
    for even, places in itertools.product(range(2), [[0, 1, 2], [0, 1, 3], [0, 0, 1, 1]]):
        records = (bytes([0, at, *[0] * 6, z, 0, 0, 0]) for at, z in enumerate(places))
        yield even, b"".join(records)
