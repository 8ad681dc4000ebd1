"""The example classify gives what Pillow and onnxruntime give, for photos as people have them."""

import numpy as np
import onnx
import onnxruntime
import pytest
from PIL import Image, ImageOps

from example_models import resnet50
from harness import EXAMPLES, RESNET, run

CLASSIFY = EXAMPLES / "classify"
ORIENTATION = 0x0112


def expected_scores(session, path):
    photo = ImageOps.exif_transpose(Image.open(path)).convert("RGB")
    side = max(1, int(min(photo.size) * 0.875))
    left, top = ((size - side) // 2 for size in photo.size)
    colors = photo.crop((left, top, left + side, top + side)).split()
    pixels = np.array([color.convert("F").resize((224, 224), Image.BICUBIC) for color in colors])
    normal = (pixels.T / 255 - [0.485, 0.456, 0.406]) / [0.229, 0.224, 0.225]
    feeds = {session.get_inputs()[0].name: normal.T[None].astype(np.float32)}
    weights = np.exp(session.run(None, feeds)[0][0].astype(float))
    return 100 * weights / weights.sum()


def check(model, labels_file, photos):
    labels = labels_file.read_text("utf-8-sig").splitlines()
    session = onnxruntime.InferenceSession(model)
    lines = run(CLASSIFY, model, labels_file, *photos).splitlines()
    assert lines[::4] == list(map(str, photos))
    for index, photo in enumerate(photos):
        scores = expected_scores(session, photo)
        best = np.argsort(-scores)[:3]
        rows = [line.split("%  ") for line in lines[4 * index + 1 : 4 * index + 4]]
        assert [label for _, label in rows] == [labels[i] for i in best], photo
        # Two decimals are printed.
        np.testing.assert_allclose([float(score) for score, _ in rows], scores[best], atol=0.01)


@pytest.fixture(scope="module")
def photos(tmp_path_factory):
    folder = tmp_path_factory.mktemp("photos")
    patches = np.random.default_rng(0).integers(0, 256, (5, 7, 3), np.uint8)
    photo = Image.fromarray(patches).resize((401, 302), Image.BILINEAR)
    for orientation in range(1, 9):
        exif = Image.Exif()
        exif[ORIENTATION] = orientation
        photo.save(folder / f"turned_{orientation}.jpg", exif=exif)
    photo.save(folder / "progressive.jpg", progressive=True)
    photo.convert("CMYK").save(folder / "cmyk.jpg")
    for mode in ("RGB", "RGBA", "P", "L"):
        photo.convert(mode).save(folder / f"{mode}.png")
    photo.resize((40, 57)).save(folder / "small.png")
    photo.resize((3000, 1)).save(folder / "thin.png")
    return sorted(folder.iterdir())


@pytest.fixture
def labels(tmp_path):
    text = "".join(f"thing {index}, größer\r\n" for index in range(10))
    (tmp_path / "labels.txt").write_text(text, "utf-8-sig")
    return tmp_path / "labels.txt"


def test_the_tiny_resnet(photos, labels):
    check(RESNET, labels, photos[:2])


def test_each_pixel_is_in_its_place(photos, labels, tmp_path):
    """The tiny ResNet averages over the photo, so it would hardly notice a wrong turn."""
    model = onnx.parser.parse_model(
        """<ir_version: 10, opset_import: ["" : 21]>
        linear (float[1, 3, 224, 224] x) => (float[1, 10] y) {
            flat = Flatten(x)
            y = MatMul(flat, w)
        }"""
    )
    weights = np.random.default_rng(0).standard_normal((3 * 224 * 224, 10), np.float32) / 300
    model.graph.initializer.append(onnx.numpy_helper.from_array(weights, "w"))
    onnx.save(model, tmp_path / "linear.onnx")
    check(tmp_path / "linear.onnx", labels, photos)


def test_bad_files_are_named(photos, labels, tmp_path):
    for photo in (photos[0], photos[-1]):
        cut = tmp_path / f"cut{photo.suffix}"
        cut.write_bytes(photo.read_bytes()[:1500])
        assert f"{cut}: it is not an image" in run(CLASSIFY, RESNET, labels, cut, status=1)
    assert f"{labels}: it is not an image" in run(CLASSIFY, RESNET, labels, labels, status=1)
    assert "none.jpg: cannot" in run(CLASSIFY, RESNET, labels, "none.jpg", status=1)
    assert f"{tmp_path}: cannot" in run(CLASSIFY, RESNET, labels, tmp_path, status=1)
    labels.write_text("cat\ndog\n")
    assert "10 classes, but there are 2" in run(CLASSIFY, RESNET, labels, photos[0], status=1)


@pytest.mark.matrix
def test_resnet50(photos):
    folder = resnet50()
    check(folder / "resnet50.onnx", folder / "labels.txt", [*folder.glob("*.jpg"), photos[-3]])
