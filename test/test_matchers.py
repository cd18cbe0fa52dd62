"""The published methods, each against a plain version or another library's."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scenes import read_csv, write_folder
from sklearn.svm import SVC

from vpr_ros.descriptors.grids import unit
from vpr_ros.evaluation.baselines import bayes, svm
from vpr_ros.evaluation.baselines.paper_dtw import PaperDtw
from vpr_ros.evaluation.baselines.sequences import Able, SeqSlam

seeds, sizes = st.integers(0, 10_000), st.integers(1, 25)


@given(seeds, sizes, sizes)
def test_the_papers_dtw_agrees_with_dtaidistance(seed, views, places):
    theirs = pytest.importorskip("dtaidistance.dtw_ndim")
    from dtaidistance.dtw import best_path

    rng, dtw = np.random.default_rng(seed), PaperDtw()
    drive, route = unit(rng.normal(size=(views, 4))), unit(rng.normal(size=(places, 4)))
    for view in drive:
        dtw.extend(1 - route @ view)
    # Half the squared distance of unit vectors is one minus their cosine.
    distance, table = theirs.warping_paths(drive, route)
    assert dtw.costs[-1] == pytest.approx(distance**2 / 2, abs=1e-6)
    assert dtw.path() == best_path(table)
    assert all((view, guess.place) in dtw.path() for view, guess in enumerate(dtw.guesses()))


@given(seeds, st.integers(1, 6))
def test_able_is_the_hamming_distance_of_strung_descriptors(seed, length):
    rng, able = np.random.default_rng(seed), Able(length)
    route = rng.random((30, 64)) < 0.5
    drive = route[10:18] ^ (rng.random((8, 64)) < 0.15)
    guess = [able.guess(1 - 2 * np.mean(route != view, axis=1)) for view in drive][-1]
    distances = {end: np.mean(route[end + 1 - length : end + 1] != drive[-length:]) for end in range(length - 1, 30)}
    assert guess.place == min(distances, key=distances.get)
    assert guess.confidence == pytest.approx(1 - distances[guess.place])


@given(seeds, st.integers(2, 40))
def test_the_bayes_filter_agrees_with_a_transition_matrix(seed, places):
    columns, ours, belief = np.random.default_rng(seed).random((6, places)), bayes.Bayes(), np.ones(places)
    steps = np.arange(places) - np.arange(places)[:, None]
    low, high = np.quantile(np.sqrt(2 - 2 * columns[0]), (0.025, 0.975))
    for column in columns:
        moved = belief @ ((steps >= 0) & (steps <= bayes.LONGEST_STEP))
        belief = (1 - bayes.RESTART) * moved / moved.sum() + bayes.RESTART / places
        belief *= bayes.CONTRAST ** (-(np.sqrt(2 - 2 * column) - low) / (high - low + 1e-6))
        ours.guess(column)
    assert ours.belief == pytest.approx(belief / belief.sum(), abs=1e-6)


@pytest.mark.parametrize("speed", [0.4, 1, 2])
def test_seqslam_finds_a_faint_line_under_a_bright_stretch(speed):
    rng, seqslam = np.random.default_rng(0), SeqSlam(10)
    for view in range(10):
        column, place = rng.normal(0, 0.01, 600) + np.linspace(0, 0.1, 600), 100 + round(speed * view)
        column[place] += 0.04
        guess = seqslam.guess(column)
    assert abs(guess.place - place) <= 1 < abs(column.argmax() - place)


def test_the_svm_scores_as_a_linear_one_on_the_vectors_does():
    rng = np.random.default_rng(0)
    route = unit(rng.normal(size=(40, 50)))
    view = unit(route[20] + rng.normal(0, 0.05, 50))
    guess, offsets = svm.Svm(40, lambda: route @ route.T).guess(route @ view), np.abs(np.arange(40) - 20)
    used = (offsets == 0) | (offsets > 10)
    plain = SVC(C=svm.PENALTY, kernel="linear", class_weight="balanced").fit(route[used], offsets[used] == 0)
    margin = plain.decision_function([view])[0] / np.linalg.norm(plain.coef_)
    assert guess[:2] == (20, pytest.approx((1 + np.tanh(margin)) / 2, abs=1e-3))


@pytest.fixture(scope="module")
def again(town, tmp_path_factory):
    shots = town.drive(np.arange(0, 39.8, 0.35))
    folder = write_folder(tmp_path_factory.mktemp("again") / "frames", shots)
    (folder / "30.png").write_text("damaged")
    return folder, np.array([shot.along / 0.2 for shot in shots])


@pytest.mark.parametrize("name", ["paper-dtw", "nearest", "able:5", "svm", "SeqSLAM", "bayes", "bayes:centred"])
def test_each_localizes_from_the_command_line(vpr, map_path, again, tmp_path, name):
    code, _, errors = vpr("localize", map_path, again[0], "--matcher", name, "-o", tmp_path / "m.csv")
    rows = read_csv(tmp_path / "m.csv")
    assert (code, len(rows), rows[30]["reason"]) == (0, len(again[1]), "bad_frame")
    assert "for comparison only" in errors
    assert ("offline" in errors) == (name == "paper-dtw")
    assert np.mean(np.abs([float(row["ref_frame"] or "nan") for row in rows] - again[1]) <= 6) > 0.85
    assert all(0 <= float(row["confidence"]) <= 1 for row in rows)


@pytest.mark.parametrize("name", ["dwt", "nearest:3", "able:0", "dtw:centred"])
def test_an_unknown_matcher_is_refused_with_the_list(vpr, map_path, again, name):
    code, _, errors = vpr("localize", map_path, again[0], "--matcher", name)
    assert code == 1
    assert "seqslam[:LENGTH]" in errors
