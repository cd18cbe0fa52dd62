"""MapScenes of landmarks, and the matchers that are made of them."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scenes import read_csv, write_folder

from vpr_ros.landmarks import observation, scene
from vpr_ros.landmarks.recognizers import LandmarkRecognizer, Retrieval
from vpr_ros.landmarks.scene import Scene

seeds = st.integers(0, 10_000)


def features(seed, count=120, columns=(10, 240)):
    rng, made = np.random.default_rng(seed), np.zeros(count, observation.FEATURE)
    made["position"] = rng.integers((columns[0], 10), (columns[1], 180), (count, 2))
    made["angle"], made["words"] = rng.integers(0, 256, count), rng.integers(0, 2048, (count, 3))
    made["shares"], made["landmark"] = (150, 70, 35), np.arange(count)
    return made


def seen(*parts, shift=0):
    image = np.concatenate(parts)
    image["position"] += np.uint8(shift)
    image["landmark"] = np.arange(len(image))
    return image


@given(st.lists(st.integers(0, 6)), st.lists(st.integers(0, 6)))
def test_the_join_agrees_with_a_plain_loop(first, second):
    pairs = zip(*observation.joined(np.array(first, int), np.array(second, int)), strict=True)
    assert sorted(pairs) == [(i, j) for i, one in enumerate(first) for j, other in enumerate(second) if one == other]


@given(seeds, st.integers(0, 10))
def test_features_are_tracked_whatever_their_order_and_strangers_are_not(seed, shift):
    first, order = features(seed), np.random.default_rng(seed).permutation(120)
    tracked = Scene([first]).with_observation(seen(first[order], features(seed + 1, 40), shift=shift)).observations[0]
    assert np.mean(tracked["landmark"][:120] == order) > 0.9
    assert np.mean(tracked["landmark"][120:] >= 120) > 0.9
    assert len(set(tracked["landmark"])) == 160


@given(seeds)
def test_the_right_words_in_the_wrong_arrangement_verify_nothing(seed):
    first, scrambled = features(seed), features(seed)
    scrambled["position"] += np.random.default_rng(seed).integers((-70, -35), (70, 35), (120, 2)).astype(np.uint8)
    assert Scene([first]).score(seen(first, shift=5)) > 0.95
    assert Scene([first]).score(scrambled) < 0.25
    assert Scene([first]).score(first[:0]) == Scene([first[:0]]).score(first) == 0


def test_new_landmarks_enter_and_old_ones_fade_until_they_are_dropped():
    wall, old, new = features(0, columns=(10, 120)), features(1, columns=(130, 240)), features(2, columns=(130, 240))
    model, scores = Scene([seen(wall, old)]).with_observation(seen(wall, old)), []
    for _ in range(scene.HISTORY):
        model = model.with_observation(seen(wall, new))
        scores.append((model.score(old), model.score(new)))
    fading, entering = np.array(scores).T
    assert np.all(np.diff(fading) < 0)
    assert np.all(np.diff(entering) > 0)
    assert (fading[-1], entering[-1]) == pytest.approx((0, 0.5), abs=0.06)
    assert len(model.landmarks.rates) < 250


def test_one_wrong_image_misleads_a_pool_but_not_the_landmarks():
    here, there = features(0), features(1)
    histories = [[here, here, here, there], [seen(there[:70], features(2, 50))] * 4]
    scenes = [
        Scene(each[:1]).with_observation(each[1]).with_observation(each[2]).with_observation(each[3])
        for each in histories
    ]
    assert (LandmarkRecognizer(scenes.__getitem__, 2).rank(there).best, Retrieval(histories).rank(there).best) == (1, 0)


@pytest.mark.parametrize("matcher", ["landmarks", "retrieval", "retrieval:pool"])
def test_single_images_are_placed_in_any_order(vpr, town, tmp_path, matcher):
    path, shots = town.record(tmp_path / "a.vprmap", town.teach_run[::5]), town.drive([31, 4, 17.3, 25, 9], left=0.1)
    vpr("localize", path, write_folder(tmp_path / "drive", shots), "-o", tmp_path / "a.csv", "--matcher", matcher)
    found = [int(row["ref_frame"]) for row in read_csv(tmp_path / "a.csv")]
    assert found == pytest.approx([shot.along for shot in shots], abs=2)
