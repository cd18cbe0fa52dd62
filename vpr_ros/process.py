"""What each of our programs sets before it imports numpy or OpenCV. The library itself sets nothing."""

import os

MOST_PIXELS = 100_000_000


def prepare() -> None:
    # Our matrices are so small that more threads only spin, on cores that the robot needs.
    for name in ("OPENBLAS_NUM_THREADS", "OPENCV_FOR_THREADS_NUM", "OMP_NUM_THREADS"):
        os.environ.setdefault(name, "1")
    # SciPy before 1.12 has PROPACK only on request, under one of these names.
    os.environ.update(USE_PROPACK="1", SCIPY_USE_PROPACK="1")
    # A small file can hold a huge image. So OpenCV refuses it by its header, before it takes the memory.
    os.environ.setdefault("OPENCV_IO_MAX_IMAGE_PIXELS", str(MOST_PIXELS))
    # Bad frames are reported by us, with their names.
    os.environ.setdefault("OPENCV_LOG_LEVEL", "OFF")
    os.environ.setdefault("OPENCV_FFMPEG_LOGLEVEL", "-8")
