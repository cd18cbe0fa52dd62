"""Pose files as people save them."""

import math

import pytest

from vpr_ros import Fix, PoseFrame, VprError
from vpr_ros.sources import pose_table

HALF = math.sqrt(0.5)


def read(tmp_path, text, fps=None):
    (tmp_path / "poses.csv").write_bytes(text if isinstance(text, bytes) else text.encode())
    return pose_table.read(tmp_path / "poses.csv", PoseFrame(), fps)


@pytest.mark.parametrize(
    "text",
    [
        f"# ground truth\n# timestamp tx ty tz qx qy qz qw\n0.5 1.5 -2 0 0 0 {HALF} {HALF}\n",
        f"0.5\t1.5\t-2\t0\t0\t0\t{HALF}\t{HALF}",
        f"stamp,x,y,qw,qx,qy,qz\n0.5,1.5,-2,{HALF},0,0,{HALF}\n",
        "\ufeffMonday's drive\r\n\r\nTime (s);X [m];Y [m];Yaw (deg);note\r\n;;;;\r\n0,5;1,5;-2;90;start\r\n",
        '"stamp", "x", "y", "yaw"\n"0.5", "1.5", "\u22122", "1.5707963"\n0.6,,,\n',
        "frame,x,y,yaw_deg\n5,1.5,-2,90\n",
    ],
)
def test_every_usual_form_gives_the_same_pose(tmp_path, text):
    (reading,) = read(tmp_path, text, fps=10)
    assert (reading.stamp, *reading.pose[:3], reading.pose.yaw) == pytest.approx((0.5, 1.5, -2, 0, math.pi / 2))


def test_gps_rows_come_in_order_of_time(tmp_path):
    readings = read(tmp_path, "Lon,Lat,Timestamp\n7.1,45.1,2\n7,45,1\n0,0,0\n")
    assert [each.frame.datum for each in readings] == [Fix(45, 7), Fix(45.1, 7.1)]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "must be a TUM file"),
        ("stamp,x,y\n1,2,3\n", "must be a TUM file"),
        ("stamp,x,y,yaw\n", "holds no poses"),
        ("stamp,x,y,yaw\n1,2,3,0\n2,two,3,0\n", "line 3: x must be a plain number"),
        ("stamp,x,y,yaw\n1,2,5,3,5,0\n", "line 2: 6 values stand under 4 columns"),
        ("stamp,x,y,yaw\n1,2,3,90\n", "yaw_deg"),
        ("1 0 0 0 0 0 0 0\n", "unit quaternion"),
        ("stamp,lat,lon\n1,151.2,-33.9\n", "no place on Earth"),
        ("frame,x,y,yaw\n1,2,3,0\n", "needs a column stamp"),
        ("stamp,x,y,yaw\n1,2,3,0\n".encode("utf-16"), "UTF-8"),
    ],
)
def test_what_is_wrong_or_ambiguous_is_named(tmp_path, text, cause):
    with pytest.raises(VprError, match=cause):
        read(tmp_path, text)
