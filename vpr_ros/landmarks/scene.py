"""A scene's landmarks: features tracked through its latest images, with what those images say of each."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from vpr_ros.arrays import Bools, Floats, Ints
from vpr_ros.landmarks.observation import FULL_TURN, Observation, correspondences, joined, tentative, word_counts

HISTORY = 6  # Images. A landmark that none of them shows is gone.
FADING = 0.8  # What an image counts for, beside the next.
UNCONFIRMED = 0.3  # The same for a feature that was never seen again: it may be a passer-by's.
MOST_LANDMARKS = 500
CLOSEST_PARTNER = 8  # Pixels. Between closer points the direction is noise.
CROWD = 30  # Pixels.
DISTANCE_STEP, SECTORS = 1.14, 32
SPATIAL_CHANCE = 0.002  # That two unrelated features stand as a given spatial word says, give or take a step.


class Landmarks(NamedTuple):
    features: Observation  # Every observation of each, by the landmark's number here.
    rates: Floats  # Of occurrence.
    worth: Floats  # The rate, but less for each of a crowd: its landmarks come and go with one thing.
    partners: Ints  # The landmark that each occurs with most.
    spatial_words: Ints  # Landmarks x images x 3.
    has_word: Bools  # Landmarks x images: whether both partners are in it.


class Scene:
    def __init__(self, observations: Sequence[Observation]) -> None:
        """The newest comes first."""
        self.observations = list(observations[:HISTORY])
        self._weights = FADING ** np.arange(len(self.observations))
        self._weights /= self._weights.sum()

    def with_observation(self, new: Observation) -> Scene:
        """Features continue the landmarks that they correspond with, and the others start new ones."""
        new, is_tracked = new.copy(), np.zeros(len(new), bool)
        for old in self.observations:
            ours, theirs = correspondences(new, old)
            is_free = ~is_tracked[ours] & ~np.isin(old["landmark"][theirs], new["landmark"][is_tracked])
            new["landmark"][ours[is_free]], is_tracked[ours[is_free]] = old["landmark"][theirs[is_free]], True
        taken = np.concatenate([each["landmark"] for each in self.observations])
        new["landmark"][~is_tracked] = np.setdiff1d(np.arange(len(taken) + len(new)), taken)[: (~is_tracked).sum()]
        return Scene([new, *self.observations])

    def word_counts(self) -> Floats:
        return np.asarray(self._weights @ [word_counts(each) for each in self.observations])

    def score(self, query: Observation) -> float:
        """The share of the landmarks that the query shows, each by its rate and by how sure its presence is."""
        features, rates, worth, partners, spatial_words, has_word = self.landmarks
        seen, found = tentative(features, query)
        pairs = np.unique(features["landmark"][seen].astype(np.intp) * len(query) + found)
        landmark, found = np.divmod(pairs, max(1, len(query)))
        own, partners_own = joined(partners[landmark], landmark)
        differences = (
            spatial_word(query[found[own]], query[found[partners_own]])[:, None] - spatial_words[landmark[own]]
        )
        is_known = (((differences + 1) % SECTORS <= 2).all(axis=2) & has_word[landmark[own]]).any(axis=1)
        verified = np.unique(landmark[own[is_known]])

        # The more features have a landmark's words, and the more ways it has stood, the likelier a chance fit is.
        rivals = np.bincount(landmark, minlength=len(rates))
        by_chance = (rivals * rivals[partners] * has_word.sum(axis=1) * SPATIAL_CHANCE)[verified]
        presence = rates[verified] / (rates[verified] + (1 - rates[verified]) * by_chance)
        return float(worth[verified] @ presence / (worth.sum() + 1e-9))

    @cached_property
    def landmarks(self) -> Landmarks:
        features = np.concatenate(self.observations)
        images = np.repeat(np.arange(len(self.observations)), [len(each) for each in self.observations])
        _, newest, owners = np.unique(features["landmark"], return_index=True, return_inverse=True)
        slots = np.full((len(newest), len(self.observations)), -1)
        slots[owners, images] = np.arange(len(features))
        rates = (slots >= 0) @ self._weights * np.where((slots >= 0).sum(axis=1) > 1, 1, UNCONFIRMED)

        kept = np.argsort(-rates, kind="stable")[:MOST_LANDMARKS]
        slots, is_seen = slots[kept], slots[kept] >= 0
        across, down = (axis[:, None] - axis for axis in features["position"][newest[kept]].T.astype(np.float32))
        apart = np.sqrt(across * across + down * down)
        partners = _partners(is_seen, self._weights, apart)
        worth = rates[kept] / ((apart < CROWD) @ rates[kept])
        observations = features[slots[is_seen]]
        observations["landmark"] = np.nonzero(is_seen)[0]
        has_word = is_seen & is_seen[partners] & (partners != np.arange(len(kept)))[:, None]
        words = spatial_word(features[slots], features[slots[partners]])
        return Landmarks(observations, rates[kept], worth, partners, words, has_word)


def spatial_word(features: Observation, partners: Observation) -> Ints:
    """The distance, the direction and the difference in orientation, each in whole steps."""
    across, down = np.moveaxis(partners["position"].astype(np.float32) - features["position"], -1, 0)
    distance = np.log1p(np.hypot(across, down) / CLOSEST_PARTNER) / np.log(DISTANCE_STEP)
    direction, turn = np.arctan2(down, across) / 2 / np.pi % 1, (partners["angle"] - features["angle"]) / FULL_TURN
    return np.array(np.stack([distance, direction * SECTORS, turn * SECTORS], axis=-1), np.int16)


def _partners(is_seen: Bools, weights: Floats, apart: Floats) -> Ints:
    """Among equals the nearest, which is likeliest to be on the same thing."""
    together = (is_seen * weights).astype(np.float32) @ is_seen.T.astype(np.float32)
    merits = np.where(apart < CLOSEST_PARTNER, -1, together - apart / 1000)
    return np.array(merits.argmax(axis=1) if len(merits) else [], np.intp)
