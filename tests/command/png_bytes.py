"""PNG files through pypng, or made chunk by chunk."""

import struct
import zlib

import numpy as np
import png


def save_png(path, rows, greyscale=True, **options):
    rows = np.asarray(rows)
    with open(path, "wb") as file:
        writer = png.Writer(rows.shape[1], rows.shape[0], greyscale=greyscale, **options)
        writer.write(file, rows.reshape(len(rows), -1).tolist())


def load_png(path):
    """Stored samples as [row, column, channel], and pypng's description."""
    width, height, rows, info = png.Reader(bytes=path.read_bytes()).read()
    return np.array(list(rows), np.int64).reshape(height, width, -1), info


def chunk(kind, content=b""):
    checksum = zlib.crc32(kind + content)
    return struct.pack(">I4s", len(content), kind) + content + struct.pack(">I", checksum)


def header(width, height, bits=8, colour_type=0, interlace=False):
    fields = struct.pack(">IIBBBBB", width, height, bits, colour_type, 0, 0, interlace)
    return png.signature + chunk(b"IHDR", fields)


def pixels(*rows):
    """The chunk for these unfiltered rows of bytes."""
    return chunk(b"IDAT", zlib.compress(b"".join(bytes([0, *row]) for row in rows)))


END = chunk(b"IEND")
