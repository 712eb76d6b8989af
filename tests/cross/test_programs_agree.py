import os
import subprocess
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

NATIVE, CROSS = Path(os.environ["HEDDLE_BUILD"]), Path(os.environ["HEDDLE_CROSS_BUILD"])


@pytest.fixture(autouse=True)
def inputs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    generator = np.random.default_rng(1)
    Image.fromarray(generator.integers(0, 256, (90, 120, 3), np.uint8)).save("in.png")
    np.save("in.npy", generator.normal(size=(5, 1024)))


def on_both(suffix, program, *arguments):
    """Runs the program natively and emulated, with its output as the last argument, and returns the two files."""
    native = [NATIVE / "bin/heddle", program]
    emulated = [*os.environ["HEDDLE_TEST_EMULATOR"].split("|"), CROSS / f"libexec/heddle/heddle-{program}"]
    for name, command in ("native", native), ("emulated", emulated):
        subprocess.run([*command, "--device", "cpu", *arguments, name + suffix], check=True)
    return "native" + suffix, "emulated" + suffix


def test_rotate():
    native, emulated = (np.array(Image.open(name), int) for name in on_both(".png", "rotate", "--degrees=30", "in.png"))
    assert native.any()
    assert abs(native - emulated).max() <= 1


def test_particles():
    native, emulated = map(np.load, on_both(".npy", "particles", "in.png", "--steps=20", "--output"))
    assert native[:, 2:].any()
    assert np.allclose(native, emulated, atol=1e-2)


@pytest.mark.parametrize("pixel", [np.uint16, np.uint32])
def test_particles_draw_to_a_framebuffer(pixel):
    for name in "native.fb", "emulated.fb":
        np.zeros(120 * 90, pixel).tofile(name)
    files = on_both(".fb", "particles", "in.png", "--screen=120x90", "--steps=3", "--framebuffer")
    native, emulated = (np.fromfile(name, pixel) for name in files)
    assert len(set(native)) > 1000
    # A particle that lies between two pixels may be rounded to either.
    assert (native != emulated).mean() < 0.002


@pytest.mark.parametrize("size", [1024, 4096])
def test_fft(size):
    native, emulated = map(np.load, on_both(".npy", "fft", f"--size={size}", "in.npy"))
    assert np.linalg.norm(native - emulated) < 1e-6 * np.linalg.norm(native)
