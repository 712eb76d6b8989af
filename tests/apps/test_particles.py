import os
import subprocess
from pathlib import Path

import numpy as np
import pytest
from PIL import Image, ImageSequence

SCREEN = ("--screen", "64x48")
FORCES = ("--attract", "10.5,7.5,30,1.5", "--attract", "70,50,-4,0", "--push", "1,0.5", "--push", "2,0")


@pytest.fixture
def picture(heddle):
    """Writes in.png, and returns how the screen looks before anything moves."""
    pixels = np.random.default_rng(1).integers(0, 3, (20, 30, 4), np.uint8) * 127
    Image.fromarray(pixels).save("in.png")
    screen = np.zeros((48, 64, 3), np.uint8)
    screen[14:34, 17:47] = pixels[..., :3] * (pixels[..., 3:] > 0)
    return screen


def test_particles_start_at_rest_in_image_order(heddle, picture):
    heddle("particles", "in.png", *SCREEN, "--steps", 0, "--output", "out.npy")
    y, x = picture.any(axis=2).nonzero()
    state = np.load("out.npy")
    assert state.dtype == np.float32
    assert np.array_equal(state, np.stack([x, y, 0 * x, 0 * x], axis=1))


def test_steps_match_numpy(heddle, picture):
    heddle("particles", "in.png", *SCREEN, *FORCES, "--steps", 6, "--output", "out.npy")
    position, wall = np.argwhere(picture.any(axis=2))[:, ::-1].astype(float), np.array([63, 47])
    velocity, reflections = np.zeros_like(position), 0
    for _ in range(6):
        velocity += (3, 0.5)
        for *point, amplitude, order in (10.5, 7.5, 30, 1.5), (70, 50, -4, 0):
            toward = point - position
            velocity += amplitude * toward / np.linalg.norm(toward, axis=1, keepdims=True) ** (order + 1)
        velocity = velocity.clip(-wall / 2, wall / 2)
        outside = (position + velocity < 0) | (position + velocity > wall)
        velocity[outside] *= -1
        position += velocity
        reflections += outside.sum()
    assert reflections > 0
    assert np.mean(abs(np.load("out.npy") - np.hstack([position, velocity])).max(axis=1) < 1e-2) > 0.99


def test_compare_checks_the_device_against_the_c_loop(heddle, picture):
    assert heddle("particles", "in.png", *SCREEN, *FORCES, "--compare").splitlines()[3].split()[2] == "ok"


@pytest.mark.parametrize("attractor", ["32,24,3e38,16", "32,24,-3e38,0", "3e38,-3e38,3e38,2", "1e-30,0,1,2.5"])
def test_no_force_leaves_the_screen(heddle, attractor):
    Image.new("L", (64, 48), 255).save("in.png")
    forces = ("--attract", attractor, "--attract", "33,24,3e38,3", "--push", "3e38,0", "--push", "3e38,0")
    heddle("particles", "in.png", *SCREEN, *forces, "--steps", 9, "--output", "out.npy")
    state = np.load("out.npy")
    assert ((state >= (0, 0, -32, -24)) & (state <= (63, 47, 32, 24))).all()


def test_a_large_image_is_shrunk_to_fit(heddle):
    Image.new("RGB", (640, 120), (9, 99, 199)).save("in.png")
    heddle("particles", "in.png", *SCREEN, "--steps", 0, "--output", "out.png")
    expected = np.zeros((48, 64, 3))
    expected[18:30] = 9, 99, 199
    assert np.array_equal(Image.open("out.png"), expected)


def test_a_gif_has_every_frame(heddle, picture):
    heddle("particles", "in.png", *SCREEN, "--push", "1,0", "--steps", 3, "--output", "out.GIF")
    frames = [np.array(frame.convert("RGB")) for frame in ImageSequence.Iterator(Image.open("out.GIF"))]
    assert np.array_equal(frames, [np.roll(picture, moved, axis=1) for moved in (1, 3, 6)])


@pytest.mark.parametrize(("dtype", "bits"), [(np.uint16, (5, 6, 5)), (np.uint32, (8, 8, 8))])
def test_a_file_stands_in_for_a_framebuffer(heddle, picture, dtype, bits):
    np.ones((48, 64), dtype).tofile("fb")
    heddle("particles", "in.png", *SCREEN, "--push", "0,1", "--steps", 2, "--framebuffer", "fb")
    expected = 0
    for channel, count in enumerate(bits):
        expected = expected << count | np.roll(picture[..., channel], 3, axis=0).astype(int) >> 8 - count
    assert np.array_equal(np.fromfile("fb", dtype).reshape(48, 64), expected)


@pytest.mark.parametrize("output", ["out.png", "out.gif"])
def test_opengl_draws_the_same_frames(heddle, picture, output):
    arguments = ("particles", "in.png", *SCREEN, *FORCES, "--steps", 12, "--output")
    heddle(*arguments, output)
    heddle(*arguments, f"gl-{output}", "--gl", HEDDLE_TRACE="trace.json")
    assert Path("trace.json").read_text().count("release to OpenGL") >= 12
    plain, drawn = (
        [np.array(frame.convert("RGB")) for frame in ImageSequence.Iterator(Image.open(name))]
        for name in (output, f"gl-{output}")
    )
    assert plain[-1].any() and not np.array_equal(plain[-1], picture)
    assert np.array_equal(drawn, plain)


@pytest.mark.parametrize("mode", [(), ("--gl",)])
def test_the_window_shows_the_particles(heddle, picture, mode):
    readable, writable = os.pipe()
    command = ["Xvfb", "-displayfd", str(writable), "-nolisten", "tcp", "-fbdir", ".", "-screen", "0", "64x48x24"]
    with subprocess.Popen(command, pass_fds=[writable], stderr=subprocess.DEVNULL) as server:
        try:
            os.close(writable)
            environment = heddle.environment | {"DISPLAY": ":" + os.read(readable, 16).decode().strip()}
            command = [heddle.build / "bin/heddle", "particles", "in.png", *SCREEN, "--push", "0,0", *mode]
            with subprocess.Popen(command, env=environment) as program:
                for _ in range(1200):
                    with pytest.raises(subprocess.TimeoutExpired):
                        program.wait(0.1)
                    shown = np.fromfile("Xvfb_screen0", np.uint8)[-64 * 48 * 4 :].reshape(48, 64, 4)[..., 2::-1]
                    if np.array_equal(shown, picture):
                        break
                program.terminate()  # SDL takes this as a request to close the window.
            assert np.array_equal(shown, picture)
            assert program.returncode == 0
        finally:
            server.terminate()


@pytest.mark.parametrize("output", ["out.npy", "out.gif"])
def test_ranks_write_the_same_bytes(heddle, picture, output):
    arguments = ("particles", "in.png", *SCREEN, *FORCES, "--steps", 40, "--output")
    heddle(*arguments, output)
    for ranks in 2, 3:
        heddle(*arguments, f"{ranks}{output}", ranks=ranks)
        assert Path(f"{ranks}{output}").read_bytes() == Path(output).read_bytes()


def test_more_ranks_than_particles(heddle):
    Image.new("L", (1, 1), 255).save("in.png")
    heddle("particles", "in.png", *SCREEN, "--push", "1,2", "--steps", 1, "--output", "out.npy", ranks=3)
    assert np.load("out.npy").tolist() == [[32, 25, 1, 2]]


def test_bad_input_names_its_cause_and_keeps_the_output(heddle, picture):
    Image.new("RGB", (4, 4)).save("black.png")
    Path("out.gif").write_text("precious")
    heddle.refuses("black or transparent", "particles", "black.png", "--steps", 1, "--output", "out.gif")
    heddle.refuses("needs --steps", "particles", "in.png", "--output", "out.gif")
    heddle.refuses("has 3 numbers", "particles", "in.png", "--attract", "1,2,3")
    heddle.refuses("not a whole number", "particles", "in.png", "--screen", "0x5")
    heddle.refuses("to stand in for a framebuffer", "particles", "in.png", "--framebuffer", "out.gif")
    heddle.refuses("there is no display", "particles", "in.png")
    heddle.refuses("there is no display", "particles", "in.png", "--gl")
    heddle.refuses("--gl draws frames", "particles", "in.png", "--gl", "--steps", 1, "--output", "out.npy")
