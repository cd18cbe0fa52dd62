"""Every image encoding gives the same scene."""

from types import SimpleNamespace

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from vpr_ros import BadFrameError, Localizer
from vpr_ros.sources import messages

BAYER = [f"bayer_{pattern}{bits}" for pattern in ("rggb", "bggr", "gbrg", "grbg") for bits in (8, 16)]
PLAIN = [f"{family}{bits}" for family in ("mono", "rgb", "bgr", "rgba", "bgra") for bits in (8, 16)]
YUV = ["yuv422", "uyvy", "yuv422_yuy2", "yuyv", "nv12", "nv21"]
ENCODINGS = [*PLAIN, *BAYER, *YUV, "8UC1", "8UC3", "8UC4", "16UC3"]


def pixels(bgr, encoding):
    """The values of each row, laid out by hand from the encoding's name."""
    family, (height, width) = encoding.rstrip("0123456789"), bgr.shape[:2]
    planes = dict(zip("bgr", np.moveaxis(bgr, 2, 0), strict=True), a=np.full((height, width), 255, np.uint8))
    if encoding in YUV:
        y, u, v = np.split(cv2.cvtColor(bgr, cv2.COLOR_BGR2YUV_I420).ravel(), [height * width, height * width * 5 // 4])
        pairs = np.column_stack([v, u] if encoding == "nv21" else [u, v]).reshape(-1, width)
        y, chroma = y.reshape(height, width), pairs.repeat(2, axis=0)
        if encoding.startswith("nv"):
            return np.vstack([y, pairs])
        return np.dstack([y, chroma] if "yuy" in encoding else [chroma, y]).reshape(height, -1)
    if family == "mono" or encoding == "8UC1":
        return cv2.cvtColor(bgr, cv2.COLOR_BGR2GRAY)
    if family.startswith("bayer"):
        mosaic = np.empty((height, width), np.uint8)
        for (row, column), colour in zip(np.ndindex(2, 2), family[-4:], strict=True):
            mosaic[row::2, column::2] = planes[colour][row::2, column::2]
        return mosaic
    order = "bgra"[: int(encoding[-1])] if "UC" in encoding else family
    return np.dstack([planes[colour] for colour in order]).reshape(height, -1)


def message(bgr, encoding, padding=0, is_bigendian=False):
    rows = pixels(bgr, encoding)
    if "16" in encoding:
        rows = (rows.astype(np.uint16) * 256 + 77).astype(">u2" if is_bigendian else "<u2").view(np.uint8)
    rows = np.pad(rows, ((0, 0), (0, padding)), constant_values=200)
    height, width = bgr.shape[:2]
    return SimpleNamespace(
        height=height,
        width=width,
        encoding=encoding,
        is_bigendian=is_bigendian,
        step=rows.shape[1],
        data=rows.tobytes(),
    )


@pytest.mark.parametrize("encoding", ENCODINGS)
@pytest.mark.parametrize(("padding", "is_bigendian"), [(0, False), (6, True)])
def test_every_encoding_gives_the_same_colours_and_the_same_match(route_map, town, encoding, padding, is_bigendian):
    scene = town.teach_run[route_map.ref_frames[40]].image
    decoded = messages.decode(message(scene, encoding, padding, is_bigendian))
    expected = scene if decoded.ndim == 3 else cv2.cvtColor(scene, cv2.COLOR_BGR2GRAY)
    assert cv2.absdiff(decoded, expected).mean() < 3
    assert Localizer(route_map).update(decoded, 0).index == 40


@pytest.mark.parametrize("encoding", ["rgb8", "bgra8", "mono8", *BAYER[:6:2]])
def test_it_agrees_with_cv_bridge(town, encoding):
    bridge, image_type = pytest.importorskip("cv_bridge").CvBridge(), pytest.importorskip("sensor_msgs.msg").Image
    ours = message(town.teach_run[0].image, encoding)
    theirs = bridge.imgmsg_to_cv2(
        image_type(**{**vars(ours), "is_bigendian": 0}), "mono8" if "mono" in encoding else "bgr8"
    )
    assert np.array_equal(messages.decode(ours), theirs)


@pytest.mark.parametrize(
    ("suffix", "form"),
    [
        (".jpg", "jpeg"),
        (".png", "png"),
        (".jpg", "rgb8; jpeg compressed bgr8"),
        (".png", "bayer_rggb8; png compressed "),
    ],
)
def test_compressed_images(town, suffix, form):
    scene = town.teach_run[0].image
    data = cv2.imencode(suffix, pixels(scene, "bayer_rggb8") if "bayer" in form else scene)[1].tobytes()
    assert cv2.absdiff(messages.decode(SimpleNamespace(format=form, data=data)), scene).mean() < 3


@pytest.mark.parametrize(
    "fields", [{"encoding": "16UC1"}, {"encoding": "32FC1"}, {"format": "16UC1; compressedDepth png"}]
)
def test_depth_is_refused_by_name(fields):
    with pytest.raises(BadFrameError, match="depth"):
        messages.decode(SimpleNamespace(**fields))


@given(
    st.sampled_from([*ENCODINGS, "", "h264"]), *[st.integers(0, 12) | st.just(2**32 - 1)] * 3, st.binary(max_size=200)
)
def test_a_malformed_message_is_a_bad_frame_and_nothing_worse(encoding, height, width, step, data):
    raw = SimpleNamespace(encoding=encoding, height=height, width=width, step=step, data=data, is_bigendian=0)
    for each in (raw, SimpleNamespace(format=encoding, data=data)):
        try:
            assert messages.decode(each).dtype == np.uint8
        except BadFrameError as error:
            assert str(error)  # noqa: PT017


def test_a_jpeg_is_decoded_as_small_as_will_do_even_when_its_size_changes(town):
    reducer, shapes = messages.Reducer((320, 240)), []
    for size in [(1920, 1080)] * 2 + [(640, 480)] * 2 + [(320, 240)]:
        image = cv2.resize(town.teach_run[0].image, size)
        decoded = reducer.decode(SimpleNamespace(format="jpeg", data=cv2.imencode(".jpg", image)[1].tobytes()))
        assert (
            np.abs(cv2.resize(image, decoded.shape[1::-1], interpolation=cv2.INTER_AREA) - decoded.astype(int)).mean()
            < 4
        )
        shapes.append(decoded.shape[1::-1])
    assert shapes == [(1920, 1080), (480, 270), (320, 240), (320, 240), (320, 240)]
