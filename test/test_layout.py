"""What docs/architecture.md promises of the layout, beyond the import rules of `make lint`."""

import re
import shutil
import subprocess
import sys
from pathlib import Path

from scenes import read_csv, write_folder

import vpr_ros

PACKAGE = Path(vpr_ros.__file__).parent
THUMBNAIL = """
import numpy as np
from vpr_ros import images
from vpr_ros.descriptors.contract import Descriptor, Extractor

def describe(image):
    return images.resized(image, 24, 18, in_grey=True).astype(np.float32)[..., None]

DESCRIPTOR = Descriptor(lambda _: Extractor(describe), max_shift=(1, 3))
"""


def test_only_storage_speaks_to_the_maps_database():
    sql = re.compile(r"\bdb\b[.,)]|sqlite3\.|SELECT |INSERT ")
    speakers = {path.relative_to(PACKAGE) for path in PACKAGE.rglob("*.py") if sql.search(path.read_text())}
    assert {path for path in speakers if path.parts[0] != "storage"} == {Path("sources/salvage.py")}  # That is a bag's.


def test_a_new_descriptor_is_one_file_and_one_line(town, tmp_path):
    folder = shutil.copytree(PACKAGE, tmp_path / "vpr_ros") / "descriptors"
    (folder / "thumbnail.py").write_text(THUMBNAIL)
    registry = (folder / "registry.py").read_text()
    (folder / "registry.py").write_text(registry.replace("PRESETS = {", 'PRESETS = {"tiny": {"thumbnail": 1.0},', 1))

    def vpr(*arguments):
        script = "from vpr_ros.cli.main import main; raise SystemExit(main())"
        return subprocess.check_output([sys.executable, "-c", script, *arguments], cwd=tmp_path, text=True)

    assert "tiny" in vpr("map", "--help")
    vpr("map", write_folder(tmp_path / "taught", town.teach_run[::2]), "-o", "a.vprmap", "--descriptor", "tiny")
    vpr("localize", "a.vprmap", write_folder(tmp_path / "drive", town.teach_run[41:121:2]), "-o", "a.csv")
    last = read_csv(tmp_path / "a.csv")[-1]
    assert (last["state"], abs(int(last["ref_frame"]) - 59.5) < 2) == ("tracking", True)
