import struct
from pathlib import Path

import numpy as np
import pytest
from PIL import Image, ImageSequence, PngImagePlugin

ORIENTATION, MAKE = 0x112, 0x10F
XMP = '<x:xmpmeta tiff:Orientation="6"/>'


def gradient(mode="RGB"):
    ramp = np.linspace(0, 255, 32, dtype=np.uint8)
    return Image.fromarray(np.dstack(np.broadcast_arrays(ramp, ramp[:, None], np.uint8(90)))).convert(mode)


def notes_of(heddle, source, target, degrees=180):
    done = heddle.run("rotate", source, target, "--degrees", degrees)
    assert done.returncode == 0, done.stderr
    return done.stderr


def frames_of(path):
    with Image.open(path) as file:
        return [(np.array(frame.convert("RGBA")), frame.info.get("duration")) for frame in ImageSequence.Iterator(file)]


def test_a_png_keeps_its_chunks_and_a_jpeg_says_what_it_cannot_hold(heddle):
    chunks = PngImagePlugin.PngInfo()
    chunks.add(b"gAMA", struct.pack(">I", 55555))
    chunks.add(b"cHRM", struct.pack(">8I", 31270, 32900, 64000, 33000, 21000, 71000, 15000, 6000))
    chunks.add_text("Author", "Zoë", zip=True)
    chunks.add_itxt("Title", "回転")
    gradient().save("in.png", pnginfo=chunks, dpi=(300, 150))
    assert notes_of(heddle, "in.png", "out.png") == ""
    assert Image.open("out.png").info == Image.open("in.png").info
    notes = notes_of(heddle, "in.png", "out.jpg")
    assert all(word in notes for word in ("JPEG cannot hold", "gamma", "chromaticity", "Author"))
    assert Image.open("out.jpg").info["dpi"] == (300, 150)


@pytest.mark.parametrize("target", ["out.jpg", "out.png"])
def test_a_jpeg_keeps_its_exif_and_is_not_turned_twice(heddle, target):
    exif = Image.Exif()
    exif.update({ORIENTATION: 6, MAKE: "Camera"})
    gradient().save("in.jpg", exif=exif, dpi=(300, 150), comment="Holiday")
    whole, xmp = Path("in.jpg").read_bytes(), b"http://ns.adobe.com/xap/1.0/\0" + XMP.encode()
    Path("in.jpg").write_bytes(whole[:20] + struct.pack(">HH", 0xFFE1, len(xmp) + 2) + xmp + whole[20:])
    assert notes_of(heddle, "in.jpg", target) == ""
    result = Image.open(target)
    assert dict(result.getexif()) == {ORIENTATION: 1, MAKE: "Camera"}
    assert result.info["dpi"] == pytest.approx((150, 300), abs=0.02)
    assert all(text.encode() in Path(target).read_bytes() for text in ("Holiday", XMP.replace("6", "1")))


@pytest.mark.parametrize(
    ("mode", "disposal", "blend", "default_image"),
    [("RGB", 0, 0, False), ("P", 0, 0, False), ("RGBA", 1, 1, False), ("RGBA", 2, 0, False), ("RGBA", 0, 0, True)],
)
def test_every_frame_of_an_animation_is_rotated(heddle, mode, disposal, blend, default_image):
    frames = [gradient(mode) for _ in range(4)]
    for index, frame in enumerate(frames):
        frame.paste(frame.getpixel((31, 31)), (3 * index, 2, 3 * index + 5, 9))
    options = {"disposal": disposal, "blend": blend, "default_image": default_image, "loop": 3}
    frames[0].save("in.png", save_all=True, append_images=frames[1:], duration=[10, 20, 30, 40], **options)
    assert notes_of(heddle, "in.png", "out.png") == ""
    assert Image.open("out.png").info["loop"] == 3
    for (before, shown), (after, kept) in zip(frames_of("in.png"), frames_of("out.png"), strict=True):
        assert kept == shown
        assert np.array_equal(after, np.rot90(before, 2))


def test_frames_are_never_lost_without_a_word(heddle):
    gradient().save("in.png", save_all=True, append_images=[gradient().rotate(90)])
    assert "later frame" in notes_of(heddle, "in.png", "out.jpg")
    whole = Path("in.png").read_bytes()
    Path("cut.png").write_bytes(whole[: whole.rindex(b"fcTL") - 4] + whole[-12:])
    heddle.refuses("animation is damaged", "rotate", "cut.png", "out.png", "--degrees", 5)


def test_cmyk_stays_cmyk_in_a_jpeg_and_becomes_rgb_in_a_png(heddle):
    picture = gradient("CMYK")
    picture.paste((10, 20, 30, 200), (0, 0, 16, 16))
    picture.save("in.jpg", quality=95)
    expected = Image.open("in.jpg").rotate(180)
    assert notes_of(heddle, "in.jpg", "out.jpg") == ""
    assert Image.open("out.jpg").mode == "CMYK"
    assert abs(np.array(Image.open("out.jpg"), int) - expected).max() <= 4
    assert "converted to RGB" in notes_of(heddle, "in.jpg", "out.png")
    assert abs(np.array(Image.open("out.png"), int) - expected.convert("RGB")).max() <= 1


def test_the_demo_replaces_only_an_earlier_demo(heddle):
    gradient().save("photo.jpg")
    heddle.refuses("would replace", "rotate", "--demo", "photo.jpg", "--degrees", 5)
    for _ in range(2):
        heddle("rotate", "--demo", "demo.jpg", "--degrees", 5)
