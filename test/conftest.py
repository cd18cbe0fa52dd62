import os
from contextlib import closing
from pathlib import Path

import pytest
from hypothesis import settings

from vpr_ros import process
from vpr_ros.ros.main import keep_to_loopback

process.prepare()
keep_to_loopback()
os.environ["ROS_PYTHON_CHECK_FIELDS"] = "1"
settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def town():
    from scenes import Town

    return Town()


@pytest.fixture(scope="session")
def map_path(town, tmp_path_factory):
    """The town's street by day, with poses in the frame `map` and the waypoint `kiosk` half way."""
    path = tmp_path_factory.mktemp("map") / "street.vprmap"
    town.record(path, town.teach_run, waypoints={len(town.teach_run) // 2: "kiosk"})
    return path


@pytest.fixture(scope="session")
def route_map(map_path):
    from vpr_ros import RouteMap

    return RouteMap.open(map_path)


@pytest.fixture(scope="session")
def data():
    """Public recordings, which are not part of this repository."""
    folder = Path(os.environ.get("VPR_DATA", "/nonexistent"))
    if not folder.is_dir():
        pytest.skip("VPR_DATA does not name the folder of public recordings")
    return folder


@pytest.fixture(scope="session")
def scaled():
    """A count of faults: in full with VPR_FAULTS=full, and otherwise a share of it that is quick."""
    return lambda full, quick: full if os.environ.get("VPR_FAULTS") == "full" else quick


@pytest.fixture
def vpr(capsys):
    """Runs the command line in this process, and gives its exit code, output and errors."""
    from vpr_ros.cli.main import main

    def run(*arguments):
        try:
            code = main([str(each) for each in arguments])
        except SystemExit as error:
            code = error.code
        return code, *capsys.readouterr()

    return run


@pytest.fixture
def robot(tmp_path):
    from robot import Robot

    with closing(Robot(tmp_path)) as rest:
        yield rest
