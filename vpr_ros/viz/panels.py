"""Live pictures of the localizer at work, drawn with OpenCV."""

from __future__ import annotations

from collections.abc import Sequence

import cv2
import numpy as np

from vpr_ros import images
from vpr_ros.arrays import Image
from vpr_ros.match import Match, State
from vpr_ros.route.graph import NOWHERE
from vpr_ros.route.route_map import RouteMap
from vpr_ros.tracking.dtw import WINDOW, Column, best_path

STATE_COLOURS = {State.TRACKING: (75, 215, 50), State.SEARCHING: (25, 180, 255), State.LOST: (50, 65, 240)}
WHITE, DARK = (255, 255, 255), 30
WIDTH, CAPTION = 256, 24
BEHIND, AHEAD, CELL = 40, 8, (16, 4)
SHOWN_RATIO = 6.0  # A log-likelihood ratio, for and against.


def comparison(route_map: RouteMap, frame: Sequence[Image], match: Match) -> Image:
    """Each camera beside the matched keyframe, over a bar of the confidence."""
    matched, rows = [] if match.index is None else route_map.pictures(match.index), []
    for camera, image in enumerate(frame):
        height = int(np.clip(WIDTH * image.shape[0] / image.shape[1], 1, 2 * WIDTH))
        beside = matched[camera] if matched else np.full((1, 1), DARK, np.uint8)
        rows.append(np.hstack([images.bgr(images.resized(each, WIDTH, height)) for each in (image, beside)]))
    colour, guess = STATE_COLOURS[match.state], "no match" if match.index is None else f"keyframe {match.index}"
    bar = np.full((6, 2 * WIDTH, 3), DARK, np.uint8)
    bar[:, : round(2 * WIDTH * match.confidence)] = colour
    captions = [
        _caption(text, WIDTH, colour) for text in (f"{match.state} {match.reason}", f"{guess}  {match.confidence:.0%}")
    ]
    return np.vstack([*rows, bar, np.hstack(captions)])


def cost_window(route_map: RouteMap, window: Sequence[Column], state: State) -> Image:
    """The DTW's cost around the best keyframe, with its path. Time runs right, the route up, and cheap is bright."""
    rows = np.arange(AHEAD, -BEHIND - 1, -1)
    log_ratios, path, caption = np.full((len(rows), WINDOW), np.nan), best_path(route_map.graph, window), "no view yet"
    if path:
        band = route_map.graph.ahead(np.array(path[-1:]), rows)[0]
        keyframes = band[band != NOWHERE]
        for column, past in enumerate(window, start=WINDOW - len(window)):
            log_ratios[band != NOWHERE, column] = np.log(past.likelihood_ratios(keyframes))
        caption = f"{len(window)} views, keyframes {keyframes[-1]} to {keyframes[0]}"
    levels = np.interp(np.nan_to_num(log_ratios), (-SHOWN_RATIO, SHOWN_RATIO), (0, 255)).astype(np.uint8)
    colours = cv2.applyColorMap(levels, cv2.COLORMAP_BONE)
    colours[np.isnan(log_ratios)] = 0
    picture = cv2.resize(colours, None, fx=CELL[0], fy=CELL[1], interpolation=cv2.INTER_NEAREST)
    if path:
        places = route_map.graph.places[path]
        cells = np.column_stack([np.arange(WINDOW - len(path), WINDOW), AHEAD + places[-1] - places])
        points = ((cells + 0.5) * CELL).astype(np.int32)
        cv2.polylines(picture, [points], False, STATE_COLOURS[state], 2, cv2.LINE_AA)
        cv2.circle(picture, points[-1].tolist(), 4, STATE_COLOURS[state], cv2.FILLED, cv2.LINE_AA)
    return np.vstack([picture, _caption(caption, picture.shape[1], WHITE)])


def _caption(text: str, width: int, colour: tuple[int, int, int]) -> Image:
    strip = np.full((CAPTION, width, 3), DARK, np.uint8)
    return cv2.putText(strip, text, (6, CAPTION - 7), cv2.FONT_HERSHEY_SIMPLEX, 0.5, colour, 1, cv2.LINE_AA)
