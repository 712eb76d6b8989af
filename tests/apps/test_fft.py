import ctypes
import io
import random
import wave
from pathlib import Path

import numpy as np
import pytest
from PIL import Image


def signal(*shape):
    generator = np.random.default_rng(1)
    return (generator.normal(size=shape) + 1j * generator.normal(size=shape)).astype(np.complex64)


def fftw(rows, sign):
    """FFTW's transform of each row, in double precision."""
    library = ctypes.CDLL("libfftw3.so.3")
    library.fftw_plan_dft_1d.restype = ctypes.c_void_p
    result, estimate = rows.astype(np.complex128), 1 << 6
    for row in result:
        data = ctypes.c_void_p(row.ctypes.data)
        plan = ctypes.c_void_p(library.fftw_plan_dft_1d(len(row), data, data, sign, estimate))
        library.fftw_execute(plan)
        library.fftw_destroy_plan(plan)
    return result


def assert_close(path, expected):
    result = np.load(path)
    assert (result.dtype, result.shape) == (np.complex64, expected.shape)
    assert np.linalg.norm(result - expected) <= 1e-6 * np.linalg.norm(expected)


def write_tone(path, frequency):
    tone = 16000 * np.sin(2 * np.pi * frequency * np.arange(20000) / 8000)
    with wave.open(path, "wb") as file:
        file.setparams((2, 2, 8000, 0, "NONE", ""))
        file.writeframes(tone.astype("<i2").repeat(2).tobytes())


@pytest.mark.parametrize("size", [1, 2, 8, 64, 512, 1024, 2048, 1 << 20])
def test_agrees_with_fftw(heddle, size):
    rows = signal(3, size)
    np.save("in.npy", rows)
    heddle("fft", "in.npy", "out.npy")
    assert_close("out.npy", fftw(rows, -1))
    heddle("fft", "in.npy", "out.npy", "--inverse")
    assert_close("out.npy", fftw(rows, 1) / size)


@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize("dtype", ["<f4", ">f8", ">c8", "<c16"])
def test_every_layout_of_npy(heddle, dtype, order):
    values = signal(2, 3, 5, 1024)
    values = np.array(values if "c" in dtype else values.real, dtype, order=order)
    with open("é in.NPY", "wb") as file:
        np.lib.format.write_array(file, values, version=(1, 0) if order == "C" else (2, 0))
    heddle("fft", "é in.NPY", "out.npy")
    assert_close("out.npy", np.fft.fft(values))


@pytest.mark.parametrize(("shape", "size"), [((1000,), 1024), ((2, 1000), 256), ((0, 16), 16)])
def test_size_cuts_or_pads_like_numpy(heddle, shape, size):
    np.save("in.npy", signal(*shape))
    heddle("fft", "in.npy", "out.npy", "--size", size)
    assert_close("out.npy", np.fft.fft(signal(*shape), size))


def test_a_tone_is_a_line_at_its_frequency(heddle):
    write_tone("tone.wav", 1000)
    heddle("fft", "tone.wav", "out.png")
    brightness = np.array(Image.open("out.png").convert("L"))
    assert brightness.shape == (512, 39)
    assert set(brightness.argmax(axis=0)) == {511 - 1000 * 1024 // 8000}


@pytest.mark.parametrize(("source", "output"), [("in.npy", "out.npy"), ("tone.wav", "out.png")])
def test_ranks_write_the_same_bytes(heddle, source, output):
    np.save("in.npy", signal(7, 1024))
    write_tone("tone.wav", 440)
    heddle("fft", source, output)
    for ranks in 2, 3:
        heddle("fft", source, f"{ranks}{output}", ranks=ranks)
        assert Path(f"{ranks}{output}").read_bytes() == Path(output).read_bytes()


def test_compare_checks_the_device_against_the_c_loop(heddle):
    np.save("in.npy", signal(4, 1024))
    assert heddle("fft", "in.npy", "out.npy", "--compare", "--inverse").splitlines()[3].split()[2] == "ok"


def test_bad_input_names_its_cause_and_keeps_the_output(heddle):
    np.save("odd.npy", signal(1000))
    np.save("whole.npy", np.arange(8))
    np.save("scalar.npy", 1.0)
    Path("cut.npy").write_bytes(Path("odd.npy").read_bytes()[:500])
    Path("text.npy").write_text("hello")
    Path("text.wav").write_text("hello" * 100)
    Path("out.npy").write_text("precious")
    causes = {"odd.npy": "not a power of two", "whole.npy": "dtype '<i8'", "scalar.npy": "no axis"}
    causes |= {"cut.npy": "truncated", "text.npy": "not a NumPy", "absent.npy": "No such file"}
    for name, cause in causes.items():
        heddle.refuses(cause, "fft", name, "out.npy")
    heddle.refuses("not recognised", "fft", "text.wav", "out.png")
    heddle.refuses("not a power of two", "fft", "odd.npy", "out.npy", "--size", 1000)
    heddle.refuses("truncated", "fft", "cut.npy", "out.npy", ranks=2)


def test_a_mutated_npy_header_never_crashes(heddle):
    whole, generator = io.BytesIO(), random.Random(1)
    np.save(whole, np.asfortranarray(signal(2, 3, 8)))
    for _ in range(150):
        data = bytearray(whole.getvalue())
        for _ in range(generator.randint(1, 3)):
            data[generator.randrange(6, 80)] = generator.choice(b"\0\xff0129(),'[ L")
        Path("in.npy").write_bytes(data)
        assert heddle.run("fft", "in.npy", "out.npy").returncode in (0, 1), data
