"""ImageDecoder against Pillow, pixel for pixel."""

import io
import re
import struct
import zlib

import numpy as np
import pytest
from PIL import Image

from harness import BUILD, run
from sessions import SessionError, assert_same, node_model, run_ours

FORMATS = ["JPEG", "PNG", "TIFF", "WEBP", "JPEG2000", "BMP", "PPM"]


def picture(mode="RGB"):
    rgba = np.random.default_rng(0).integers(256, size=(19, 13, 4), dtype=np.uint8)
    if mode == "CMYK":
        return Image.frombytes(mode, (13, 19), rgba.tobytes())
    return Image.fromarray(rgba if "A" in mode else rgba[..., :3]).convert(mode)


def encode(image, file_format, **options):
    file = io.BytesIO()
    image.save(file, file_format, **options)
    return file.getvalue()


def decode(data, **attrs):
    return run_ours(
        *node_model("ImageDecoder", [np.frombuffer(data, np.uint8)], opset=20, **attrs)
    )[0]


def check(data):
    assert_same(
        [decode(data)], [np.array(Image.open(io.BytesIO(data)).convert("RGB"))], rtol=0, atol=0
    )


@pytest.mark.parametrize(
    ("file_format", "modes", "options"),
    [
        ("JPEG", "RGB L CMYK", {}),
        ("JPEG", "RGB", {"subsampling": "4:2:2", "progressive": True}),
        ("JPEG", "RGB", {"subsampling": "4:4:4", "restart_marker_rows": 1}),
        ("PNG", "RGB RGBA L LA P 1", {}),
        ("PNG", "P", {"bits": 4}),
        ("TIFF", "RGB RGBA L LA P 1", {}),
        ("TIFF", "RGB L", {"compression": "tiff_lzw"}),
        ("TIFF", "RGB", {"big_tiff": True}),
        *[
            ("TIFF", "RGB", {"tiffinfo": {274: turn}, "compression": "packbits"})
            for turn in range(2, 9)
        ],
        ("WEBP", "RGB RGBA", {}),
        ("WEBP", "RGB RGBA", {"lossless": True}),
        ("JPEG2000", "RGB RGBA L LA CMYK", {}),
        ("JPEG2000", "RGB", {"no_jp2": True, "tile_size": (8, 8), "num_resolutions": 2}),
        ("BMP", "RGB RGBA L P 1", {}),
        ("PPM", "RGB L 1", {}),
    ],
)
def test_files_that_pillow_saves(file_format, modes, options):
    for mode in modes.split():
        check(encode(picture(mode), file_format, **options))


def test_pixel_formats():
    image = picture()
    data = encode(image, "PNG")
    assert_same([decode(data, pixel_format="BGR")], [np.array(image)[..., ::-1]])
    assert_same([decode(data, pixel_format="Grayscale")], [np.array(image.convert("L"))[..., None]])


@pytest.mark.parametrize("file_format", ["PNG", "TIFF", "JPEG2000", "PPM"])
def test_sixteen_bits_become_eight(file_format):
    grey = np.array(picture("L"))
    data = encode(Image.fromarray(grey.astype(np.uint16) * 257), file_format)
    assert_same([decode(data)], [np.stack([grey] * 3, -1)])


@pytest.mark.parametrize(
    "data",
    [
        b"P1\n# comment\n3 2\n010\n1 1 0",
        b"P2 2 2 15 0 7 # comment\n8 15",
        b"P3\r\n1 2\r\n1000\r\n0 333 1000\r\n1 2 999\r\n",
        b"P5 2 1 255\n\n#",
        b"P6 1 1 100\n\x00\x21\x64",
    ],
)
def test_netpbm(data):
    check(data)


def bmp(width, height, bits, compression, table, pixels):
    header = struct.pack(
        "<IiiHHI12xII", 40, width, height, 1, bits, compression, len(table) // 4 * (bits <= 8), 0
    )
    return b"BM" + struct.pack("<I4xI", 0, 54 + len(table)) + header + table + pixels


PALETTE = bytes(range(7, 7 + 64))


@pytest.mark.parametrize(
    "data",
    [
        bmp(3, -2, 4, 0, PALETTE, bytes.fromhex("1f200000 a3400000")),
        bmp(4, 2, 8, 1, PALETTE, bytes.fromhex("0405 0000 0003010203 00 0109 0001")),
        bmp(4, 3, 8, 1, PALETTE, bytes.fromhex("0105 0000 0402 0000 0403 0001")),
        bmp(7, 1, 4, 2, PALETTE, bytes.fromhex("0312 0004abcd 0001")),
        bmp(4, 1, 16, 0, b"", struct.pack("<4H", 0x7C00, 0x3E0, 0x1F, 0x0421)),
        bmp(
            2, 1, 16, 3, struct.pack("<3I", 0xF800, 0x7E0, 0x1F), struct.pack("<2H", 0xF81F, 0x0821)
        ),
        bmp(1, 1, 32, 3, struct.pack("<3I", 0xFF000000, 0xFF0000, 0xFF00), bytes([1, 2, 3, 4])),
        b"BM" + struct.pack("<I4xIIHHHH", 0, 26, 12, 1, 1, 1, 24) + bytes([1, 2, 3, 0]),
    ],
)
def test_kinds_of_bmp(data):
    check(data)


def test_bmp_runs_may_skip_pixels():
    data = bmp(3, 2, 8, 1, PALETTE, bytes.fromhex("0101 00020101 0502 0001"))
    colours = np.frombuffer(PALETTE, np.uint8).reshape(-1, 4)[:, 2::-1]
    assert_same([decode(data)], [colours[np.array([[0, 0, 2], [1, 0, 0]])]])


@pytest.mark.parametrize(
    "data", [b"", b"P", b"BM", b"RIFF", b"GIF89a", b"P6 0 0 255 ", b"P5 1 1 0 x"]
)
def test_other_bytes_give_an_empty_image(data):
    assert decode(data).shape == (0, 0, 3)
    assert decode(data, pixel_format="Grayscale").shape == (0, 0, 1)


@pytest.mark.parametrize("file_format", FORMATS)
def test_a_cut_file_quietly_gives_an_empty_image(file_format, capfd):
    data = encode(picture(), file_format)
    for size in [5, 13, 30, len(data) // 2, len(data) - 30]:
        assert decode(data[:size]).shape == (0, 0, 3)
    assert capfd.readouterr() == ("", "")


def claiming(file_format, side):
    """A small file whose header says that it has `side` rows and columns."""
    if file_format == "PPM":
        return b"P6 %d %d 255 abc" % (side, side)
    if file_format == "BMP":
        return bmp(side, side, 24, 0, b"", bytes(4))
    data = bytearray(encode(picture(), file_format))
    if file_format == "JPEG":
        struct.pack_into(">HH", data, data.index(b"\xff\xc0") + 5, side, side)
    elif file_format == "PNG":
        struct.pack_into(">II", data, 16, side, side)
        struct.pack_into(">I", data, 29, zlib.crc32(data[12:29]))
    elif file_format == "JPEG2000":
        struct.pack_into(">II", data, data.index(b"\xff\x4f\xff\x51") + 8, side, side)
    elif file_format == "WEBP":
        struct.pack_into("<HH", data, 26, side, side)
    else:
        for tag in [256, 257]:
            struct.pack_into("<I", data, data.index(struct.pack("<HHI", tag, 4, 1)) + 8, side)
    return bytes(data)


@pytest.mark.parametrize("file_format", FORMATS)
def test_a_small_file_that_claims_a_large_image(file_format):
    assert decode(claiming(file_format, 2000)).shape == (0, 0, 3)
    with pytest.raises(SessionError, match="16000 by 16000 is over the limit"):
        decode(claiming(file_format, 16000))


def test_sound_files_of_an_unsupported_kind_are_named():
    with pytest.raises(SessionError, match="kind of TIFF"):
        decode(encode(picture("F"), "TIFF"))
    with pytest.raises(SessionError, match="animated"):
        decode(encode(picture(), "WEBP", save_all=True, append_images=[picture("L")]))


@pytest.mark.parametrize("program", ["onnxlight", "session_server"])
def test_no_codec_is_linked(program):
    assert not re.search("jpeg|jp2|png|tiff|webp", run("ldd", BUILD / "bin" / program))


def test_a_codec_that_cannot_be_loaded_is_named_and_fails_only_its_images(tmp_path):
    (tmp_path / "libpng16.so.16").write_text("no library")
    env = {"LD_LIBRARY_PATH": str(tmp_path)}

    def decode_as(file_format):
        data = np.frombuffer(encode(picture(), file_format), np.uint8)
        return run_ours(*node_model("ImageDecoder", [data], opset=20), env=env)[0]

    with pytest.raises(SessionError, match=r"codec cannot be loaded: .*libpng16\.so\.16"):
        decode_as("PNG")
    assert decode_as("JPEG").shape == (19, 13, 3)
