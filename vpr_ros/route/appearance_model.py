"""What a map's keyframes have in common, and the background statistics of different places."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from vpr_ros.arrays import Floats, Ints, evenly, median_and_spread
from vpr_ros.descriptors import grids
from vpr_ros.descriptors.contract import Descriptor, Grids, descriptor
from vpr_ros.route.graph import EXCLUSION_RADIUS

DIRECTIONS = 128
DAMPED = 32
PROBES = 48
PRIOR_PAIRS = 100  # The weight of the usual values, as a number of pairs of keyframes.


@dataclass(frozen=True)
class Whitening:
    """The mean and a softened PCA whitening of one descriptor, fitted to a map."""

    mean: Floats
    mixing: Floats  # Decorrelates the channels; empty where the descriptor wants none.
    directions: Floats  # The principal directions, strongest first.
    damping: Floats

    def whitened(self, centred: Floats) -> Floats:
        """Centred grids at unit length, with what many places share turned down (Galvin's rank reduction)."""
        flat = _mixed(centred, self.mixing).reshape(len(centred), -1)
        strongest = self.directions[: len(self.damping)]
        return grids.unit(flat - (flat @ strongest.T * self.damping) @ strongest).reshape(centred.shape)

    def codes(self, whitened: Floats) -> Floats:
        """Compact codes, which are good enough for retrieval."""
        return np.asarray(self.directions @ whitened.reshape(len(whitened), -1).T).T

    @classmethod
    def fit(cls, sample: Floats, settings: Descriptor) -> Whitening:
        mean, mixing = sample.mean(axis=0), np.empty((0, 0), np.float32)
        if settings.decorrelation:
            cells = (sample - mean).reshape(-1, sample.shape[-1])
            energies, axes = np.linalg.eigh(cells.T @ cells)
            # Turned back, so that the channels of a map's several models mean the same.
            gains = (energies / (energies.mean() + 1e-9) + 0.01) ** -settings.decorrelation
            mixing = ((axes * gains) @ axes.T).astype(np.float32)

        flat = _mixed(sample - mean, mixing).reshape(len(sample), -1)
        energies, weights = np.linalg.eigh(flat @ flat.T)
        energies, weights = energies[::-1].clip(0), weights.T[::-1].copy()  # BLAS takes no reversed rows.
        kept = min(DIRECTIONS, max(1, int((energies > 1e-5 * energies[0]).sum())))
        damping = 1 - (1 + energies[: min(kept, DAMPED)] / (energies.mean() + 1e-9)) ** -0.25
        return cls(mean, mixing, grids.unit(weights[:kept] @ flat), damping.astype(np.float32))


def _mixed(centred: Floats, mixing: Floats) -> Floats:
    return (centred.reshape(-1, len(mixing)) @ mixing).reshape(centred.shape) if mixing.size else centred


class Background(NamedTuple):
    """How alike two different places are: the cosine's median and standard deviation."""

    median: float
    spread: float


@dataclass(frozen=True)
class AppearanceModel:
    whitening: dict[str, Whitening]
    background: dict[str, Background]

    def whitened(self, stacks: Grids) -> Grids:
        return {name: each.whitened(stacks[name] - each.mean) for name, each in self.whitening.items()}

    def z_scores(self, name: str, similarities: Floats) -> Floats:
        return np.asarray((similarities - self.background[name].median) / self.background[name].spread)

    @classmethod
    def fit(cls, keyframes: Ints, stacks: Grids) -> AppearanceModel:
        """Fit to a sample of the map's keyframes."""
        whitening = {name: Whitening.fit(stack, descriptor(name)) for name, stack in stacks.items()}
        whitened = cls(whitening, {}).whitened(stacks)
        return cls(
            whitening,
            {name: _background(keyframes, stack, descriptor(name), PROBES) for name, stack in whitened.items()},
        )

    def without_codes(self) -> AppearanceModel:
        """Smaller: with only the directions that whitening needs."""
        kept = {
            name: replace(each, directions=each.directions[:DAMPED].copy()) for name, each in self.whitening.items()
        }
        return replace(self, whitening=kept)

    def arrays(self) -> dict[str, Floats]:
        whitening = {f"{name}.{key}": part for name, each in self.whitening.items() for key, part in vars(each).items()}
        return {**whitening, **{f"{name}.chance": np.array(each) for name, each in self.background.items()}}

    @classmethod
    def from_arrays(cls, arrays: dict[str, Floats]) -> AppearanceModel:
        names = [key.removesuffix(".chance") for key in arrays if key.endswith(".chance")]
        background = {name: Background(*arrays[f"{name}.chance"][:2].tolist()) for name in names}
        whitening = {
            name: Whitening(*(arrays[f"{name}.{key}"] for key in Whitening.__annotations__)) for name in background
        }
        return cls(whitening, background)


def _background(keyframes: Ints, stack: Floats, settings: Descriptor, count: int) -> Background:
    """Measured on distant pairs of keyframes, and drawn towards the usual values where a map has few."""
    usual, probes = Background(0.0, settings.usual_spread), evenly(len(keyframes), count)
    far = np.abs(keyframes[probes, None] - keyframes) > EXCLUSION_RADIUS
    if not far.any():
        return usual
    table = np.array([grids.similarities(grids.shifted(stack[probe], settings.max_shift), stack) for probe in probes])
    measured = median_and_spread(table[far])
    return Background(*np.average([measured, usual], axis=0, weights=[far.sum(), PRIOR_PAIRS]).tolist())
