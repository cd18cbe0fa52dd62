"""Describe a map: its routes, poses, waypoints and descriptor.

examples:
  vpr info route.vprmap
"""

from __future__ import annotations

import argparse

from vpr_ros.cli import console, options


def configure(parser: argparse.ArgumentParser) -> None:
    options.add_map(parser)


def run(arguments: argparse.Namespace) -> None:
    import numpy as np

    from vpr_ros import RouteMap

    route_map = RouteMap.open(arguments.map)
    graph, spec = route_map.graph, route_map.header.descriptor
    learned = route_map.file.drives()
    weights = f", weights {spec.weights} SHA-256 {spec.fingerprint[:12]}" if spec.fingerprint else ""
    lines = {
        "map": f"{route_map.path} ({route_map.path.stat().st_size / 1e6:.1f} MB)",
        "keyframes": f"{len(route_map)}, {'with' if route_map.pictures(0) else 'without'} pictures",
        "links": f"{graph.links.is_linked.sum()} keyframes show a place that another shows too"
        if graph.links
        else "none",
        "learned": f"{len(learned)} drive(s), see vpr learn --list" if learned else "nothing",
        "descriptor": f"{spec.preset}{weights}{', masked' if spec.mask else ''}",
        "cameras": ", ".join(f"{width}x{height}" for width, height in route_map.header.sizes),
    }
    for label, text in lines.items():
        console.say(f"{label + ':':12}{text}")
    for number, route in enumerate(route_map.routes):
        keyframes = graph.order[graph.span(number)]
        length = route_map.trajectory.distance_at(graph.span(number).stop - 1)
        poses = f"{length or 0:.1f} m, poses in {route.frame}" if route.frame else "no poses"
        missing = int(np.isnan(route_map.trajectory.spreads[graph.span(number)]).sum())
        poses += f"; {missing} keyframes have none, so the length is a guess" if route.frame and missing else ""
        console.say(
            f"{'route:':12}{route.name}: {len(keyframes)} keyframes ({keyframes[0]} to {keyframes[-1]}), {poses}"
        )
        if circuit := graph.links.circuit(number):
            console.say(
                f"{'circuit:':12}a lap is {circuit.length} keyframes, from keyframe {graph.order[circuit.start]}"
            )
        for name, keyframe in route_map.waypoints.items():
            if graph.routes[keyframe] == number:
                console.say(f"{'waypoint:':12}{name}: keyframe {keyframe}")
