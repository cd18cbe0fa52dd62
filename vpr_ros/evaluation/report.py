"""An evaluation as a page."""

from __future__ import annotations

from typing import Any

import numpy as np

from vpr_ros import images
from vpr_ros.arrays import Floats, Ints, evenly
from vpr_ros.evaluation import metrics, summary
from vpr_ros.evaluation.comparison import Pipeline
from vpr_ros.evaluation.evaluator import CONTROL, Evaluator, Scenario
from vpr_ros.evaluation.truth import Truth
from vpr_ros.route.graph import EXCLUSION_RADIUS, NOWHERE
from vpr_ros.viz import curves
from vpr_ros.viz.page import Page, Part

MISTAKES, LOST, SAMPLES = 4, 8, 4
HEADINGS = {"recording": "The recording as it is", "stress": "Replayed with unknown starts, stops, jumps and detours"}
KEY = (
    "tracking: share of all frames. recall: share of the frames on the route that are tracking and right. "
    "false locks: frames that are tracking and false. lock: median frames until tracking and right, after a start or "
    "a jump. right: share with the right guess, in any state. area: under the precision-recall curve. "
    "R@100, R@99: recall at 100% and 99% precision. calib.: expected calibration error of the guesses' confidence. "
    "ms: to describe and match a frame. The controls never look at the route."
)


def page(evaluator: Evaluator, figures: dict[str, Any]) -> Page:
    truth, descriptors = evaluator.truth, evaluator.map_set.describer.specs
    whole = Page(f"{figures['source']} on {figures['map']}")
    basis = (
        f"A guess is {truth.tolerance}." if truth else "There is no ground truth, so nothing here says what is right."
    )
    whole.add("p", f"{figures['frames']} frames, {figures['keyframes']} keyframes. {basis}")
    for warning in figures["warnings"]:
        whole.add("p", f"{warning[0].upper()}{warning[1:]}.", class_="warning")
    for scenario in evaluator.scenarios:
        whole.add("h2", HEADINGS[scenario.name])
        whole.table(summary.table(figures["results"][scenario.name]))
        if truth:
            whole.add("p", KEY if scenario is evaluator.scenarios[0] else "", class_="note")
            for descriptor in descriptors:
                chart = curves.accuracy(descriptor, *(_curves(scenario, each, truth) for each in (descriptor, CONTROL)))
                whole.chart(chart, f"Precision, recall and calibration of {descriptor}")

    whole.add("h2", "Similarity and paths")
    whole.add("p", "The darker, the more a frame of the recording resembles a keyframe.", class_="note")
    for descriptor, matrix in evaluator.matrices.items():
        runs = evaluator.scenarios[0].runs.items()
        panels = {str(each): _dots(drives[0][1], truth) for each, drives in runs if each.descriptor == descriptor}
        chart = curves.paths(evaluator.map_set.base.graph, matrix.columns, matrix.stride, panels)
        whole.chart(chart, f"The similarity matrix of {descriptor}")

    pipelines = [each for each in evaluator.scenarios[0].runs if each.descriptor != CONTROL]
    whole.add("h2", "The worst mistakes" if truth else "Some matches")
    for pipeline in pipelines:
        part = whole.folded(str(pipeline), is_open=pipeline is pipelines[0])
        _mistakes(part, evaluator, pipeline, truth) if truth else _samples(part, evaluator, pipeline)
    whole.add("h2", "The longest stretches without a lock")
    for pipeline in pipelines:
        _lost(whole.folded(str(pipeline), is_open=pipeline is pipelines[0]), evaluator, pipeline)
    return whole


def _curves(scenario: Scenario, descriptor: str, truth: Truth) -> list[curves.Curves]:
    found = (
        (each.matcher_label, scenario.outcomes(each, truth)) for each in scenario.runs if each.descriptor == descriptor
    )
    return [curves.Curves(label, metrics.precision_recall(each), metrics.reliability(each)) for label, each in found]


def _dots(answers: Floats, truth: Truth | None) -> dict[str, Ints]:
    keyframes, is_tracking = answers["keyframe"], answers["is_tracking"]
    dots = {"guess": np.where(is_tracking, NOWHERE, keyframes), "tracking": np.where(is_tracking, keyframes, NOWHERE)}
    if not truth:
        return dots
    is_false = truth.errors(np.arange(len(answers)), keyframes) > truth.tolerance.false_beyond.value
    return {"truth": truth.keyframes, **dots, "false lock": np.where(is_tracking & is_false, keyframes, NOWHERE)}


def _mistakes(part: Part, evaluator: Evaluator, pipeline: Pipeline, truth: Truth) -> None:
    """False locks come first, then the most confident false guesses; one for each stretch."""
    found: list[tuple[Any, ...]] = []
    for scenario in evaluator.scenarios:
        outcomes = scenario.outcomes(pipeline, truth)
        columns = outcomes.is_tracking, outcomes.confidence, outcomes.frames, outcomes.keyframes, outcomes.errors
        is_mistake = outcomes.is_false & (outcomes.keyframes != NOWHERE)
        found += [(*each, scenario) for each in zip(*(column[is_mistake].tolist() for column in columns), strict=True)]
    shown: list[int] = []
    for is_tracking, confidence, frame, keyframe, error, scenario in sorted(found, key=lambda each: each[:2])[::-1]:
        if len(shown) < MISTAKES and all(abs(frame - other) > EXCLUSION_RADIUS for other in shown):
            shown.append(frame)
            true, verb = int(truth.keyframes[frame]), "locked on" if is_tracking else "guessed"
            off = f", {error:.3g} {truth.tolerance.metric.unit} off" if error < np.inf else ""
            part.pictures(
                [
                    (evaluator.cache.picture(frame), f"frame {frame}{', under stress' * (scenario.name == 'stress')}"),
                    (_picture(evaluator, keyframe), f"{verb} keyframe {keyframe} at {confidence:.0%}{off}"),
                    (b"", "truth: off the route")
                    if true == NOWHERE
                    else (_picture(evaluator, true), f"truth: keyframe {true}"),
                ]
            )
    if not shown:
        part.add("p", "No guess was false.")


def _samples(part: Part, evaluator: Evaluator, pipeline: Pipeline) -> None:
    answers = evaluator.scenarios[0].runs[pipeline][0][1]
    tracked = np.flatnonzero(answers["is_tracking"])
    for frame in tracked[evenly(len(tracked), SAMPLES)].tolist():
        keyframe, confidence, _ = answers[frame]
        caption = f"keyframe {keyframe} at {confidence:.0%}"
        part.pictures([(evaluator.cache.picture(frame), f"frame {frame}"), (_picture(evaluator, keyframe), caption)])
    if not len(tracked):
        part.add("p", "No frame was tracking.")


def _lost(part: Part, evaluator: Evaluator, pipeline: Pipeline) -> None:
    stretches = metrics.lost_stretches(evaluator.scenarios[0].runs[pipeline][0][1]["is_tracking"])
    longest, stamps = sorted(sorted(stretches, key=lambda ends: ends[0] - ends[1])[:LOST]), evaluator.cache.stamps
    part.add("p", f"{len(stretches) or 'None'} in all.")
    part.pictures(
        (
            evaluator.cache.picture((first + last) // 2),
            f"frames {first} to {last}, {stamps[last] - stamps[first] + evaluator.period:.1f} s",
        )
        for first, last in longest
    )


def _picture(evaluator: Evaluator, keyframe: int) -> bytes:
    return b"".join(map(images.picture, evaluator.map_set.base.pictures(keyframe)[:1]))
