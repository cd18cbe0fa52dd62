"""Time the search for loops with the partial decomposition and with a full SVD, on one thread in this run.

usage: python benchmarks/loops.py MAP [words|own]
"""

import sys
import time

from vpr_ros import process

process.prepare()
import numpy as np

from vpr_ros import RouteMap
from vpr_ros.loops import reduction, scenes, search


def full_svd(vectors, _count):
    left, values, _ = np.linalg.svd(vectors @ vectors.T)
    return values, left


def main(path, descriptor="words"):
    route_map = RouteMap.open(path)
    described = (scenes.of_words if descriptor == "words" else scenes.of_grids)(route_map)
    unreduced, seconds, pairs = described.vectors.copy(), [], []
    for decompose in (reduction.partial, full_svd):
        described.vectors[:] = unreduced
        started = time.perf_counter()
        found = search.find(route_map, described, decompose)
        seconds.append(time.perf_counter() - started)
        pairs.append({pair[:2] for loop in found.loops for pair in loop})
        print(f"{decompose.__name__}: {seconds[-1]:.2f} s, rank {found.rank}, {len(found.loops)} loops")
    print(f"{len(route_map)} keyframes: {seconds[1] / seconds[0]:.1f} times as fast")
    print(f"{len(pairs[0] & pairs[1])} pairs in both, {len(pairs[0] ^ pairs[1])} in only one")


if __name__ == "__main__":
    main(*sys.argv[1:])
