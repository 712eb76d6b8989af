from pathlib import Path

import numpy as np
import pytest
from PIL import Image, ImageOps
from png_file import assemble, read_png, write_png


def noise(channels, dtype=np.uint8, shape=(29, 37)):
    return np.random.default_rng(channels).integers(1, np.iinfo(dtype).max, (*shape, channels), dtype, endpoint=True)


def rotated(pixels, degrees):
    """Bilinear rotation in double precision, with colour weighed by alpha."""
    height, width, channels = pixels.shape
    values = pixels.astype(float)
    if channels % 2 == 0:
        values[..., :-1] *= values[..., -1:]
    y, x = np.mgrid[:height, :width]
    centre = complex(width - 1, height - 1) / 2
    at = centre + (x + 1j * y - centre) * np.exp(1j * np.radians(degrees))
    result = np.zeros_like(values)
    for u in np.floor(at.real), np.floor(at.real) + 1:
        for v in np.floor(at.imag), np.floor(at.imag) + 1:
            weight = (1 - abs(at.real - u)) * (1 - abs(at.imag - v)) * (u >= 0) * (u < width) * (v >= 0) * (v < height)
            result += weight[..., None] * values[v.astype(int) % height, u.astype(int) % width]
    if channels % 2 == 0:
        result[..., :-1] /= np.maximum(result[..., -1:], 1e-30)
    return result


@pytest.mark.parametrize("dtype", [np.uint8, np.uint16])
@pytest.mark.parametrize("channels", [1, 2, 3, 4])
def test_bilinear_keeps_the_format_and_matches_numpy(heddle, channels, dtype):
    pixels = noise(channels, dtype)
    write_png("in.png", pixels, interlaced=channels > 2)
    heddle("rotate", "in.png", "out.png", "--degrees", -33.5)
    result = read_png("out.png")
    assert (result.shape, result.dtype) == (pixels.shape, pixels.dtype)
    assert abs(result - rotated(pixels, -33.5)).max() < (0.51 if dtype == np.uint8 else 4)


@pytest.mark.parametrize("method", ["bilinear", "nearest", "scatter"])
def test_a_quarter_turn_is_exact_and_counter_clockwise(heddle, method):
    pixels = noise(3, shape=(21, 21))
    write_png("in.png", pixels)
    heddle("rotate", "in.png", "out.png", "--degrees", 450, "--method", method)
    assert np.array_equal(read_png("out.png"), np.rot90(pixels))


@pytest.mark.parametrize("method", ["bilinear", "nearest", "scatter"])
def test_compare_checks_the_device_against_the_c_loop(heddle, method):
    write_png("in.png", noise(4, shape=(100, 150)))
    lines = heddle("rotate", "in.png", "out.png", "--degrees", 31, "--method", method, "--compare").splitlines()
    assert "plain C loop" in lines[2]
    assert lines[3].split()[2:4] == ["ok", "Heddle:"]


@pytest.mark.parametrize(("mode", "result_mode"), [("P", "RGB"), ("1", "1")])
def test_palettes_and_single_bits(heddle, mode, result_mode):
    picture = Image.fromarray(noise(3)).convert(mode)
    picture.save("é a.PNG")
    heddle("rotate", "é a.PNG", "ü b.PNG", "--degrees", 180)
    result = Image.open("ü b.PNG")
    assert result.mode == result_mode
    assert np.array_equal(result, picture.convert(result_mode).rotate(180))


@pytest.mark.parametrize("orientation", range(1, 9))
def test_a_progressive_jpeg_is_upright_first(heddle, orientation):
    exif = Image.Exif()
    exif[0x112] = orientation
    Image.fromarray(noise(3)).save("in.JPG", exif=exif, progressive=True)
    heddle("rotate", "in.JPG", "out.png", "--degrees", 0)
    assert np.array_equal(read_png("out.png"), ImageOps.exif_transpose(Image.open("in.JPG")))


def test_jpeg_in_place_keeps_grey_and_the_colour_profile(heddle):
    picture = Image.linear_gradient("L")
    picture.save("a.jpeg", icc_profile=b"profile")
    heddle("rotate", "a.jpeg", "a.jpeg", "--degrees", 90)
    result = Image.open("a.jpeg")
    assert (result.mode, result.info["icc_profile"]) == ("L", b"profile")
    assert abs(np.array(result, int) - np.rot90(picture)).max() <= 3


def test_bad_input_names_its_cause_and_keeps_the_output(heddle):
    write_png("alpha.png", noise(4))
    Image.fromarray(noise(3)).save("whole.jpg")
    Path("cut.png").write_bytes(Path("alpha.png").read_bytes()[:900])
    Path("cut.jpg").write_bytes(Path("whole.jpg").read_bytes()[:900])
    Path("huge.png").write_bytes(assemble(2_000_000, 2_000_000, 8, 3, 0, b""))
    Path("text.png").write_text("hello")
    Path("empty.png").touch()
    Path("out.jpg").write_text("precious")
    causes = {"absent.png": "No such file", "cut.png": "truncated", "cut.jpg": "truncated", "huge.png": "too large"}
    causes |= {"text.png": "neither a PNG", "empty.png": "is empty", "alpha.png": "alpha channel"}
    for name, cause in causes.items():
        heddle.refuses(cause, "rotate", name, "out.jpg", "--degrees", 5)
    heddle.refuses("must end in", "rotate", "whole.jpg", "out.bmp", "--degrees", 5)
    heddle.refuses("No such file", "rotate", "whole.jpg", "absent/out.png", "--degrees", 5)
    heddle.refuses("not a finite number", "rotate", "whole.jpg", "out.jpg", "--degrees", "nan")
    heddle.refuses("no device matches", "rotate", "whole.jpg", "out.jpg", "--degrees", 5, "--device", "abacus")
