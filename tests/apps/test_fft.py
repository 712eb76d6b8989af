import ctypes
import io
import random
import subprocess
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


def assert_close(path, expected, dtype=np.complex64):
    result = np.load(path)
    assert (result.dtype, result.shape) == (dtype, expected.shape)
    assert np.linalg.norm(result - expected) <= 10 * np.finfo(dtype).eps * np.linalg.norm(expected)


def write_tone(path, frequency):
    tone = 16000 * np.sin(2 * np.pi * frequency * np.arange(20000) / 8000)
    with wave.open(path, "wb") as file:
        file.setparams((2, 2, 8000, 0, "NONE", ""))
        file.writeframes(tone.astype("<i2").repeat(2).tobytes())


@pytest.mark.parametrize("size", [1, 2, 3, 8, 64, 500, 512, 1000, 1024, 2048, 1 << 20, 100_003])
@pytest.mark.parametrize("dtype", [np.complex64, np.complex128])
def test_agrees_with_fftw(heddle, size, dtype):
    rows = signal(3, size).astype(dtype) / 3
    np.save("in.npy", rows)
    heddle("fft", "in.npy", "out.npy")
    assert_close("out.npy", fftw(rows, -1), dtype)
    heddle("fft", "in.npy", "out.npy", "--inverse")
    assert_close("out.npy", fftw(rows, 1) / size, dtype)


@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize("dtype", ["<f4", ">f8", ">c8", "<c16", ">f2", "?", "i1", "u1", ">i2", "<u2", "<i4", ">u8"])
def test_every_layout_of_npy(heddle, dtype, order):
    values = signal(2, 3, 5, 1024) * 20
    values = values if "c" in dtype else values.real if "f" in dtype else values.real.astype(int)
    values = np.array(values).astype(dtype, order=order)
    with open("é in.NPY", "wb") as file:
        np.lib.format.write_array(file, values, version=(1, 0) if order == "C" else (2, 0))
    heddle("fft", "é in.NPY", "out.npy")
    result_type = np.complex64 if dtype[1:] in ("f2", "f4", "c8") else np.complex128
    assert_close("out.npy", np.fft.fft(values.astype(complex)), result_type)


@pytest.mark.parametrize(("shape", "size"), [((1000,), 1024), ((2, 1000), 300), ((0, 16), 16)])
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


@pytest.mark.parametrize("size", [1000, 1024])
@pytest.mark.parametrize("dtype", [np.complex64, np.complex128])
def test_compare_checks_the_device_against_the_c_loop(heddle, size, dtype):
    np.save("in.npy", signal(4, size).astype(dtype))
    assert heddle("fft", "in.npy", "out.npy", "--compare", "--inverse").splitlines()[3].split()[2] == "ok"


def test_bad_input_names_its_cause_and_keeps_the_output(heddle):
    np.save("odd.npy", signal(1000))
    np.save("words.npy", ["a", "b"])
    np.save("scalar.npy", 1.0)
    Path("cut.npy").write_bytes(Path("odd.npy").read_bytes()[:500])
    Path("text.npy").write_text("hello")
    Path("text.wav").write_text("hello" * 100)
    Path("out.npy").write_text("precious")
    causes = {"words.npy": "dtype '<U1'", "scalar.npy": "no axis"}
    causes |= {"cut.npy": "truncated", "text.npy": "not a NumPy", "absent.npy": "No such file"}
    for name, cause in causes.items():
        heddle.refuses(cause, "fft", name, "out.npy")
    heddle.refuses("not recognised", "fft", "text.wav", "out.png")
    heddle.refuses("it is the input", "fft", "odd.npy", "./odd.npy")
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


def ffmpeg(*arguments):
    """What FFmpeg writes to a pipe, where it cannot go back to fill in a length."""
    return subprocess.run(["ffmpeg", "-v", "error", *arguments, "-"], stdout=subprocess.PIPE, check=True).stdout


def spectrogram(heddle, name):
    heddle("fft", name, "out.png")
    return np.array(Image.open("out.png").convert("L"))


def test_a_lossless_sound_needs_no_length_in_its_header(heddle):
    write_tone("tone.wav", 1000)
    whole = Path("tone.wav").read_bytes()
    Path("zeros.wav").write_bytes(whole[:4] + bytes(4) + whole[8:40] + bytes(4) + whole[44:])
    Path("piped.wav").write_bytes(ffmpeg("-i", "tone.wav", "-f", "wav"))
    Path("piped.flac").write_bytes(ffmpeg("-i", "tone.wav", "-f", "flac"))
    Path("http:misnamed.mp3").write_bytes(whole)
    expected = spectrogram(heddle, "tone.wav")
    for name in "zeros.wav", "piped.wav", "piped.flac", "http:misnamed.mp3":
        assert np.array_equal(spectrogram(heddle, name), expected), name


def test_a_variable_rate_mp3_is_read_to_its_end(heddle):
    # Noise and then a tone, so that a length guessed from the first frames is far too short.
    source = "aevalsrc='if(lt(t,0.3),random(0)-0.5,0.5*sin(2*PI*4306.64*t))':d=2"
    Path("piped.mp3").write_bytes(ffmpeg("-f", "lavfi", "-i", source, "-q:a", "4", "-f", "mp3"))
    brightness = spectrogram(heddle, "piped.mp3")
    assert 172 <= brightness.shape[1] <= 176  # With no header, the encoder's padding stays.
    assert set(brightness[:, 35:170].argmax(axis=0)) == {511 - 100}


def test_a_truncated_sound_is_refused(heddle):
    write_tone("tone.wav", 440)
    Path("cut.flac").write_bytes(ffmpeg("-i", "tone.wav", "-f", "flac")[:-100])
    heddle.refuses("truncated", "fft", "cut.flac", "out.png")
