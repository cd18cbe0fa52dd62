"""`vpr evaluate`, as a user runs it."""

import json
import subprocess
import sys
from html.parser import HTMLParser
from pathlib import Path

import cv2
import numpy as np
import pytest
from scenes import read_csv, write_folder

from vpr_ros.descriptors import sift


@pytest.fixture(scope="module")
def drive(town, tmp_path_factory):
    """Along the route at night, and then somewhere else."""
    folder = write_folder(tmp_path_factory.mktemp("drive") / "night", [*town.night[:80], *town.elsewhere[:20]])
    return folder, [round(shot.along / 0.2) for shot in town.night[:80]] + [""] * 20


@pytest.fixture
def evaluate(vpr, tmp_path):
    def run(*arguments):
        code, output, errors = vpr("evaluate", *arguments, "-o", tmp_path / "report.html")
        assert code == 0, errors
        figures = json.loads((tmp_path / "report.json").read_text())
        for name, results in figures.pop("results").items():
            figures[name] = {(each["descriptor"], each["matcher"]): each for each in results}
        return {**figures, "output": output, "errors": errors}

    return run


def table(path, ref_frames, header="frame,ref_frame", row="{},{}"):
    path.write_text("\n".join([header, *(row.format(*each) for each in enumerate(ref_frames))]), "utf-8")
    return path


def test_it_judges_the_very_rows_that_localize_writes(vpr, evaluate, map_path, drive, tmp_path):
    figures = evaluate(map_path, drive[0], "--truth", table(tmp_path / "t.csv", drive[1]), "--tolerance", "5")
    vpr("localize", map_path, drive[0], "-o", tmp_path / "m.csv")
    ours, tracking = (
        figures["recording"]["hog", "dtw"],
        [row["state"] == "tracking" for row in read_csv(tmp_path / "m.csv")],
    )
    assert (ours["coverage"], ours["frames_on_route"], ours["false_locks"]) == (np.mean(tracking), 80, 0)
    assert ours["recall"] > 0.85
    assert ours["lost_stretches"][-1] == [80, 99]
    assert (figures["warnings"], "R@99" in figures["output"]) == ([], True)


@pytest.mark.parametrize(
    ("header", "row"),
    [
        ("\ufeffMy truth;\n\nFrame;Ref Frame;note", "{};{};"),
        ("frame ref_frame", "{} {}"),
        ("REF_FRAME\tframe", "{1}\t{0}.0\n"),
    ],
)
def test_a_table_reads_as_people_save_it(evaluate, map_path, drive, tmp_path, header, row):
    ours = evaluate(map_path, drive[0], "--truth", table(tmp_path / "t.csv", drive[1], header, row))["recording"]
    assert (ours["hog", "dtw"]["frames_on_route"], ours["hog", "dtw"]["recall"] > 0.85) == (80, True)


@pytest.mark.parametrize(
    ("text", "more", "cause"),
    [
        ("0,5\n1,6", [], "header with frame and ref_frame"),
        ("frame,ref_frame\n0,5\n0,6", [], "line 3: frame 0 has another"),
        ("frame,ref_frame\n0,five", [], "line 2: ref_frame must be a plain number"),
        ("frame,ref_frame\n1,5\n100,6", [], "from 1"),
        ("frame,ref_frame,route\n0,5,dock", [], "one of the map's routes"),
        ("frame,lat,lon\n0,48,11", [], "the map's poses are in map"),
        ("stamp,x,y\n1700000000,0,0", [], "same clock"),
        ("frame,ref_frame\n0,5", ["--tolerance", "3km"], "such as 3f or 15m"),
        ("frame,ref_frame\n0,5", ["--tolerance", "3", "--false-beyond", "2"], "no less"),
    ],
)
def test_a_bad_truth_is_refused_by_its_cause(vpr, map_path, drive, tmp_path, text, more, cause):
    (tmp_path / "t.csv").write_text(text)
    code, _, errors = vpr(
        "evaluate", map_path, drive[0], "--truth", tmp_path / "t.csv", *more, "-o", tmp_path / "r.html"
    )
    assert (code, cause in errors, (tmp_path / "r.html").exists()) == (1, True, False), errors


@pytest.mark.parametrize("tolerance", ["1m", "5 frames"])
def test_either_truth_goes_with_either_tolerance(evaluate, map_path, drive, town, tmp_path, tolerance):
    positions = table(tmp_path / "p.csv", [f"{each.pose.x},{each.pose.y}" for each in town.night[:60]], "frame,x,y")
    for truth in (positions, table(tmp_path / "t.csv", drive[1][:60])):
        figures = evaluate(map_path, drive[0], "--truth", truth, "--tolerance", tolerance)
        ours = figures["recording"]["hog", "dtw"]
        assert (60 <= ours["frames_on_route"] <= 61, ours["recall"] > 0.8, ours["false_locks"]) == (True, True, 0)
        assert "are left out" in figures["errors"]


def test_two_bags_and_their_gps_topic_are_enough(evaluate, town, tmp_path):
    from bags import BagWriter

    for name, shots in (("day", town.teach_run), ("night", town.night[:60])):
        with BagWriter(tmp_path / name) as bag:
            for shot in shots:
                bag.pose("/fix", shot.stamp, shot.pose, "sensor_msgs/NavSatFix")
                bag.image("/image", shot.stamp, shot.image)
    ours = evaluate(tmp_path / "day", tmp_path / "night", "--truth", "/fix", "--tolerance", "1.5m")["recording"][
        "hog", "dtw"
    ]
    assert (ours["frames_on_route"], ours["recall"] > 0.8, ours["false_locks"]) == (60, True, 0)


def test_aligned_recordings_are_passed_blind_until_they_are_stressed(evaluate, town, tmp_path, monkeypatch):
    along, calls, detect = np.arange(0, 39, 0.6), [], sift.keypoints.detect
    monkeypatch.setattr(sift.keypoints, "detect", lambda *given: calls.append(given[0].tobytes()) or detect(*given))
    day, night = (write_folder(tmp_path / str(dark), town.drive(along, night=dark)) for dark in (False, True))
    figures = evaluate(
        day, night, "--truth", "aligned", "--stress", "--descriptor", "hog,sift", "--matcher", "dtw,paper-dtw"
    )
    plain, stressed = figures["recording"], figures["stress"]
    assert min(plain["control", name]["right"] for name in ("frame counter", "noise, paper-dtw")) > 0.9
    assert plain["control", "noise, dtw"]["coverage"] == 0
    assert "passed blind" in figures["errors"]
    assert "paper-dtw (offline)" in figures["output"]
    assert stressed["control", "frame counter"]["recall_at_99"] == 0
    assert stressed["hog", "dtw"]["recall_at_99"] > 0.8 > stressed["hog", "paper-dtw"]["recall_at_99"]
    assert list(stressed["hog", "dtw"]["drives"]) == ["start", "stops", "jumps", "detours"]
    assert len(calls) == len(set(calls)) >= 2 * len(along)


def test_without_truth_it_shows_coverage_and_a_name_stays_text(evaluate, map_path, town, tmp_path):
    name = '<img src=x onerror="alert(1)"> $\\frac$ & <b>'
    figures = evaluate(map_path, write_folder(tmp_path / name, town.night[:50]), "--descriptor", "hog,ldb", "--stress")
    assert figures["recording"]["hog", "dtw"]["coverage"] > 0.8
    assert "recall" not in figures["recording"]["ldb", "dtw"]

    texts, tags, parser = [], [], HTMLParser()
    parser.handle_data, parser.handle_starttag = (
        texts.append,
        lambda tag, attributes: tags.append((tag, dict(attributes))),
    )
    parser.feed((tmp_path / "report.html").read_text("utf-8"))
    assert f"{name} on street.vprmap" in texts
    assert not {"b", "script", "link"} & {tag for tag, _ in tags}
    sources = [attributes["src"] for tag, attributes in tags if tag == "img"]
    assert len(sources) > 8
    assert all(each.startswith("data:image/") for each in sources)


def test_the_papers_experiment_runs_on_a_rendered_st_lucia(town, tmp_path):
    for name, left in (("morning", 0.0), ("afternoon", 0.2)):
        (run := tmp_path / name).mkdir()
        shots = town.drive(np.arange(0, 39, 0.8), left=left)
        video = cv2.VideoWriter(str(run / "webcam_video.avi"), cv2.VideoWriter_fourcc(*"MJPG"), 15, (320, 240))
        for shot in shots:
            video.write(shot.image)
        video.release()
        # Ten times the size, so that 15 m is a few frames.
        fixes = (f"{27.5 - shot.pose.y / 11_080:.7f},{153 + shot.pose.x / 9880:.7f}\n" for shot in shots)
        (run / "fGPS.txt").write_text("".join(fixes))
    script = Path(__file__).parents[1] / "benchmarks" / "dtw_paper.py"
    command = [sys.executable, script, "-o", tmp_path, "--st-lucia", tmp_path / "morning", tmp_path / "afternoon"]
    lines = subprocess.run(command, capture_output=True, text=True, check=True).stdout.splitlines()
    assert "49 frames, 49 keyframes; right within 15 m" in lines[0]
    assert float(next(line for line in lines if line.startswith("| hog:plain | nearest")).split("|")[3]) > 0.9
