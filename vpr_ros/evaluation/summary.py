"""An evaluation in figures: as data for JSON, and as a table for people."""

from __future__ import annotations

from typing import Any

import numpy as np

from vpr_ros.evaluation import metrics
from vpr_ros.evaluation.comparison import Pipeline
from vpr_ros.evaluation.evaluator import CONTROL, Evaluator, Scenario

Result = dict[str, Any]
BLIND_PASS = 0.5
# For each figure that tables show, its heading and its format.
SHOWN = {
    "frames": ("frames", "{}"),
    "coverage": ("tracking", "{:.0%}"),
    "recall": ("recall", "{:.2f}"),
    "false_locks": ("false locks", "{}"),
    "lock_frames": ("lock", "{:g}"),
    "right": ("right", "{:.2f}"),
    "area": ("area", "{:.2f}"),
    "recall_at_100": ("R@100", "{:.2f}"),
    "recall_at_99": ("R@99", "{:.2f}"),
    "calibration": ("calib.", "{:.2f}"),
    "lost": ("lost stretches", "{}"),
    "milliseconds": ("ms", "{:.1f}"),
}


def summarize(evaluator: Evaluator) -> dict[str, Any]:
    tolerance = evaluator.truth and evaluator.truth.tolerance
    results = {
        each.name: [_result(evaluator, each, pipeline) for pipeline in each.runs] for each in evaluator.scenarios
    }
    return {
        "keyframes": len(evaluator.map_set.base),
        "frames": len(evaluator.cache.stamps),
        "tolerance": tolerance
        and {
            "unit": tolerance.metric.unit,
            "right_within": tolerance.right_within.value,
            "false_beyond": tolerance.false_beyond.value,
        },
        "warnings": _warnings(evaluator, results["recording"]),
        "results": results,
    }


def table(results: list[Result]) -> list[list[str]]:
    """A row of headings, then a row for each result."""
    shown = {key: each for key, each in SHOWN.items() if key in results[0]}
    rows = [["descriptor", "matcher", *(heading for heading, _ in shown.values())]]
    for result in results:
        cells = ("-" if result.get(key) is None else form.format(result[key]) for key, (_, form) in shown.items())
        rows.append([result["descriptor"], result["matcher"] + " (offline)" * result["is_offline"], *cells])
    return rows


def _result(evaluator: Evaluator, scenario: Scenario, pipeline: Pipeline) -> Result:
    runs, truth = scenario.runs[pipeline], evaluator.truth
    result: Result = {
        **pipeline._asdict(),
        "frames": sum(len(answers) for _, answers in runs),
        "coverage": float(np.concatenate([each["is_tracking"] for _, each in runs]).mean()),
    }
    if truth:
        result.update(metrics.figures(scenario.outcomes(pipeline, truth), evaluator.period))
    if truth and len(runs) > 1:
        outcomes = {drive.name: metrics.Outcomes.of(answers, drive, truth) for drive, answers in runs}
        result["drives"] = {name: metrics.figures(each, evaluator.period) for name, each in outcomes.items()}
    if len(runs) == 1 and pipeline.descriptor != CONTROL:
        describing, matching = evaluator.milliseconds[pipeline]
        lost = metrics.lost_stretches(runs[0][1]["is_tracking"])
        result.update(milliseconds=describing + matching, describing_milliseconds=describing, lost_stretches=lost)
        result.update({} if truth else {"lost": len(lost)})
    return result


def _warnings(evaluator: Evaluator, results: list[Result]) -> list[str]:
    if not (truth := evaluator.truth):
        return []
    passed = [each["matcher"] for each in results if each["descriptor"] == CONTROL and each["right"] > BLIND_PASS]
    advice = "the figures under stress" if len(evaluator.scenarios) > 1 else "--stress"
    unknown = int((~truth.is_known).sum())
    warnings = {
        f"this test can be passed blind (by {'; '.join(passed)}), so go by {advice}": passed,
        f"the truth says nothing of {unknown} frames, which are left out": unknown,
        "by the truth, no frame is on the route; check its numbers or its frame, and the tolerance": not results[0][
            "frames_on_route"
        ],
    }
    return [text for text, applies in warnings.items() if applies]
