"""PNG files in the forms that Pillow cannot write or read: 16-bit colour, and interlaced."""

import struct
import zlib
from pathlib import Path

import numpy as np

COLOUR_TYPES = {1: 0, 2: 4, 3: 2, 4: 6}
ADAM7 = [(0, 0, 8, 8), (4, 0, 8, 8), (0, 4, 4, 8), (2, 0, 4, 4), (0, 2, 2, 4), (1, 0, 2, 2), (0, 1, 1, 2)]


def chunk(kind, data):
    return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))


def assemble(width, height, depth, channels, interlaced, rows):
    header = struct.pack(">IIBBBBB", width, height, depth, COLOUR_TYPES[channels], 0, 0, interlaced)
    return b"\x89PNG\r\n\x1a\n" + chunk(b"IHDR", header) + chunk(b"IDAT", zlib.compress(rows)) + chunk(b"IEND", b"")


def write_png(path, pixels, interlaced=False):
    height, width, channels = pixels.shape
    stored = pixels.astype(pixels.dtype.newbyteorder(">"))
    passes = [stored[y::dy, x::dx] for x, y, dx, dy in ADAM7] if interlaced else [stored]
    rows = b"".join(b"\0" + row.tobytes() for part in passes for row in part if row.size)
    Path(path).write_bytes(assemble(width, height, 8 * pixels.itemsize, channels, interlaced, rows))


def predict(kind, left, above, corner):
    paeth = min(left, above, corner, key=lambda value: abs(left + above - corner - value))
    return (0, left, above, (left + above) // 2, paeth)[kind]


def read_png(path):
    data = Path(path).read_bytes()
    width, height, depth, colour_type = struct.unpack(">IIBB", data[16:26])
    channels = next(count for count, code in COLOUR_TYPES.items() if code == colour_type)
    packed, at = b"", 8
    while at < len(data):
        (size,) = struct.unpack(">I", data[at : at + 4])
        packed += data[at + 8 : at + 8 + size] if data[at + 4 : at + 8] == b"IDAT" else b""
        at += size + 12
    step = channels * depth // 8
    rows = [[0] * (step * (width + 1))]
    for kind, *filtered in np.frombuffer(zlib.decompress(packed), np.uint8).reshape(height, -1).tolist():
        row = [0] * step
        for i, byte in enumerate(filtered):
            row.append((byte + predict(kind, row[i], rows[-1][i + step], rows[-1][i])) % 256)
        rows.append(row)
    samples = np.array(rows, np.uint8)[1:, step:].copy().view(f">u{depth // 8}")
    return samples.astype(f"u{depth // 8}").reshape(height, width, channels)
