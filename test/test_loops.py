"""Finding loops."""

import csv
from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scenes import read_csv, restamped

from vpr_ros import RouteMap
from vpr_ros.descriptors.grids import unit
from vpr_ros.loops import alignment, reduction, search

seeds = st.integers(0, 10_000)


def plain_smith_waterman(matrix, penalty):
    table = np.zeros(np.add(matrix.shape, 1))
    for row, column in product(*map(range, matrix.shape)):
        if matrix[row, column] > 0:
            before = table[row, column], table[row, column + 1] - penalty, table[row + 1, column] - penalty
            table[row + 1, column + 1] = matrix[row, column] + max(before)
    return table[1:, 1:]


@given(seeds, st.integers(1, 20), st.integers(1, 20), st.floats(0, 2), st.floats(-1, 1))
def test_smith_waterman_agrees_with_a_plain_loop(seed, rows, columns, penalty, bias):
    rng = np.random.default_rng(seed)
    matrix = rng.normal(bias, 1, (rows, columns))
    where = tuple(rng.permutation(np.argwhere(matrix > 0)).T)
    cells, table = alignment.Cells(*where, matrix[where]), plain_smith_waterman(matrix, penalty)
    assert alignment.scores(cells, penalty)[0] == pytest.approx(table[where])
    backwards = plain_smith_waterman(matrix[:, ::-1], penalty)[:, ::-1]
    assert alignment.scores(cells.mirrored(), penalty)[0] == pytest.approx(backwards[where])

    traces = list(alignment.traces(cells, penalty, 0))
    assert sum(map(len, traces)) == len({cell for trace in traces for cell in trace})
    for best in traces[:1]:
        is_aside = np.diff(cells.rows[best] + cells.columns[best]) == 1
        assert cells.values[best].sum() - penalty * is_aside.sum() == pytest.approx(table.max())


@given(seeds, st.integers(20, 300))
def test_the_strongest_cells_are_those_of_the_whole_matrix(seed, count):
    vectors = unit(np.random.default_rng(seed).normal(size=(count, 16)))
    cells, matrix = search.strongest_cells(vectors, np.zeros(count, int)), np.tril(vectors @ vectors.T + 2, -11)
    assert np.all(matrix[cells.rows, cells.columns] >= np.sort(matrix)[cells.rows, -search.CELLS_A_ROW] - 1e-9)
    assert np.all(cells.rows - cells.columns > 10)
    best = np.unravel_index(matrix.argmax(), matrix.shape)
    assert matrix.max() < 2.6 or best in zip(cells.rows, cells.columns, strict=True)


@given(seeds, st.integers(0, 5))
def test_the_partial_decomposition_removes_what_the_full_one_does(seed, themes):
    rng = np.random.default_rng(seed)
    scenes = rng.normal(size=(200, 400)) + 1 + 0.6 * rng.normal(size=(200, themes)) @ rng.normal(size=(themes, 400))
    ours, full = (unit(scenes).astype(np.float32) for _ in range(2))
    rank, most = reduction.reduce(ours), 12
    assert reduction.reduce(full, lambda each, _: np.linalg.svd(each @ each.T)[1::-1]) == 1 + themes
    # The tail of white noise is no power law, so a few of its components may go too.
    assert 1 + themes <= rank <= most
    differences = np.abs(ours @ ours.T - full @ full.T)
    assert (differences.max() if rank == 1 + themes else differences.mean() / 3) < 0.01


@given(st.floats(0.3, 2.5), st.integers(2, 16))
def test_the_tail_of_a_power_law_is_recovered_from_its_head(power, known):
    spectrum = np.arange(1, 500) ** -power
    assert reduction.with_tail(spectrum[:known], spectrum.sum(), len(spectrum)) == pytest.approx(spectrum, rel=0.01)


def test_a_flat_spectrum_still_loses_its_mean_and_copies_do_not_break_the_solver():
    assert reduction.best_rank(np.linspace(1.2, 0.8, 84), 5) == 1
    for distinct in (1, 3, 12):
        scenes = np.tile(unit(np.random.default_rng(0).random((distinct, 360), np.float32)), (300 // distinct, 1))
        assert reduction.reduce(scenes) >= 1
        assert np.isfinite(scenes).all()


def pairs_of(vpr, path, *more):
    code, _, errors = vpr("loops", path, "-o", path.with_suffix(".csv"), *more)
    assert (code, path.with_suffix(".png").exists()) == (0, True), errors
    return np.array([(int(row["frame"]), int(row["earlier_frame"])) for row in read_csv(path.with_suffix(".csv"))])


@pytest.mark.parametrize("descriptor", ["words", "hog", "hog:plain"])
@pytest.mark.parametrize("direction", [1, -1])
def test_a_stretch_is_found_whichever_way_it_was_driven_again(vpr, town, tmp_path, descriptor, direction):
    first, again = town.teach_run[:130:2], town.drive(np.arange(8, 18, 0.5)[::direction], left=0.15)
    shots = restamped([*first, *town.elsewhere[:50:2], *again, *town.elsewhere[60::2]])
    pairs = pairs_of(vpr, town.record(tmp_path / "a.vprmap", shots, frame=None), "--descriptor", descriptor)
    assert len(pairs) >= 17
    assert all(90 <= later < 110 and abs(shots[later].along - shots[earlier].along) < 1.3 for later, earlier in pairs)


@pytest.mark.parametrize("count", [1, 12, 16, 100])
def test_a_route_without_a_loop_has_none(vpr, town, tmp_path, count):
    path = town.record(tmp_path / "a.vprmap", town.teach_run[: 2 * count : 2], pictures=count != 16)
    assert not len(pairs_of(vpr, path, "--save"))
    assert not RouteMap.open(path).graph.links


def test_poses_tell_a_look_alike_from_a_loop(vpr, town, tmp_path):
    first = town.teach_run[:120:2]
    twin = [shot._replace(pose=shot.pose._replace(x=shot.pose.x + 30)) for shot in first[:20]]
    path = town.record(tmp_path / "a.vprmap", restamped([*first, *twin]))
    assert not RouteMap.open(path).graph.links
    assert not len(pairs_of(vpr, path))


def test_the_public_indoor_laps(vpr, data, tmp_path):
    vpr("map", data / "indoor_loop" / "frames", "-o", tmp_path / "a.vprmap")
    with open(data / "indoor_loop" / "loops.csv") as file:
        true = {tuple(map(int, row)) for row in list(csv.reader(file))[1:]}
    pairs = pairs_of(vpr, tmp_path / "a.vprmap")
    assert set(map(tuple, pairs.tolist())) <= true
    assert len(set(pairs[:, 0])) >= 42
