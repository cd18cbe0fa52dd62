"""The experiments of Abdulhafiz's DTW paper (2020), as published and under stress, on whichever sets are named.

usage: python benchmarks/dtw_paper.py -o FOLDER [--gardens-point A B] [--nordland A B] [--st-lucia A B]

A is mapped and B is localized. They are aligned recordings or, for St Lucia,
folders with webcam_video.avi and fGPS.txt.
"""

import argparse
from pathlib import Path

from reports import evaluate, print_table

DESCRIPTORS = "hog:plain,sift,ldb,fisher"
MATCHERS = "paper-dtw,nearest,able:20,svm,dtw"


def gps_table(run, table):
    """The log has a line of latitude and longitude for each frame, and leaves out that the latitude is south."""
    fixes = (line.split(",") for line in (run / "fGPS.txt").read_text().split())
    rows = (f"{frame},{-abs(float(south))},{east}\n" for frame, (south, east) in enumerate(fixes))
    table.write_text("frame,latitude,longitude\n" + "".join(rows))
    return table


def experiments(arguments):
    if arguments.gardens_point:
        yield "gardens_point", [*arguments.gardens_point, "--truth", "aligned", "--tolerance", "3"]
    if arguments.nordland:
        yield "nordland", [*arguments.nordland, "--truth", "aligned", "--tolerance", "1"]
    if runs := arguments.st_lucia:
        poses, truth = (gps_table(run, arguments.output / f"st_lucia_{at}.csv") for at, run in enumerate(runs))
        videos = (run / "webcam_video.avi" for run in runs)
        yield "st_lucia", [*videos, "--poses", poses, "--truth", truth, "--tolerance", "15m"]


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("-o", "--output", type=Path, required=True, help="For a report on each set.")
    for name in ("--gardens-point", "--nordland", "--st-lucia"):
        parser.add_argument(name, nargs=2, type=Path, metavar=("A", "B"))
    arguments = parser.parse_args()
    arguments.output.mkdir(parents=True, exist_ok=True)
    results = {
        name: evaluate(arguments.output / f"{name}.html", *own, "--descriptor", DESCRIPTORS, "--matcher", MATCHERS)
        for name, own in experiments(arguments)
    }
    if not results:
        parser.error("name at least one data set")
    print("\nArea under the precision-recall curve:")
    print_table(
        {
            f"{name}, {scenario}": each[scenario]
            for scenario in ("recording", "stress")
            for name, each in results.items()
        },
        "area",
    )


if __name__ == "__main__":
    main()
