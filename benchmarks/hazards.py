"""Situations that tempt a localizer to be sure and wrong. Each scene gives the trials for a descriptor and a seed."""

import csv
from collections import ChainMap
from functools import cache
from itertools import chain

import cv2
import numpy as np
import real_routes
from real_routes import read
from rendered_routes import unmapped_street
from trials import Trial, record

from vpr_ros import Pose
from vpr_ros.evaluation.metrics import Outcomes
from vpr_ros.simulation import styles
from vpr_ros.simulation.street import Street
from vpr_ros.simulation.textures import daub
from vpr_ros.simulation.world import World

SIZE = (256, 192)
INDOORS, OUTDOORS = (0.6, 1.5), (1.0, 3.0)  # Metres: right within, and false beyond.
TURNED = np.radians(45)  # An answer that faces further away than this is false.
ROUTE = [(0, 0), (25, 0), (25, 8), (45, 8)]
AISLES = [[(-4, y), (52, y)] for y in (0, 8, 16)] + [[(x, -4), (x, 20)] for x in (1, 25, 47)]

RENDERED, REAL = {}, {}  # Each scene with the share of its on-route frames that must be tracked.
SCENES = ChainMap(REAL, RENDERED)


def counts(trials):
    """The frames that are tracked rightly, those that are on the route, and those that are tracked falsely."""
    whole = Outcomes.joined([trial.outcomes() for trial in trials])
    tracked = whole.is_tracking
    return np.count_nonzero([tracked & whole.is_right, whole.is_on_route, tracked & whole.is_false], axis=1)


def scene(table, least_recall=0.0):
    def register(trials):
        table[trials.__name__] = trials, least_recall
        return trials

    return register


def along(street, step, start=0.0, end=None, aside=0.0, turned=0.0, seed=0):
    """Spots along a street, weaving by up to so many metres and radians."""
    distances = np.arange(start, end or street.length, step)
    spots = map(street.spot, distances, aside * np.sin(distances / 4 + seed))
    return [
        spot._replace(yaw=spot.yaw + turned * np.sin(at / 2 + seed)) for spot, at in zip(spots, distances, strict=True)
    ]


class Site:
    """A world, and a map of one route through it."""

    def __init__(self, descriptor, world, taught, tolerance=INDOORS, images=None, with_poses=True):
        self.world, self.taught, self._tolerance = world, taught, tolerance
        poses = [Pose.planar(*spot) for spot in taught] * with_poses
        self.path = record(descriptor, enumerate(images or map(world.render, taught)), poses=poses)

    def drive(self, spots, images=None, night=False, with_odometry=False, is_scored=True, **options):
        taught, driven = np.array(self.taught), np.array(spots)

        def errors(frames):
            offsets = taught[frames] - driven
            return np.where(
                np.cos(offsets[..., 2]) > np.cos(TURNED), np.hypot(offsets[..., 0], offsets[..., 1]), np.inf
            )

        nearest = errors(np.arange(len(taught))[:, None]).min(axis=0)
        images = images or (self.world.render(spot, night) for spot in spots)
        odometry = [Pose.planar(*spot) for spot in spots] * with_odometry
        is_on_route = (nearest < self._tolerance[0]) & is_scored
        return Trial("", self.path, images, errors, is_on_route, self._tolerance, odometry=odometry, **options)


def warehouse(seed, **style):
    return World([Street.through(each, 0.1) for each in AISLES], seed, SIZE, style=styles.racks(**style))


@cache
def racks(descriptor, seed):
    return Site(descriptor, warehouse(seed), along(Street.through(ROUTE), 0.1))


@cache
def town(descriptor, seed):
    street = Street.winding(100, seed)
    return street, Site(descriptor, World([street], seed, SIZE), along(street, 0.3, end=70), OUTDOORS)


def cloth(seed):
    rng, image = np.random.default_rng(seed), np.full((*SIZE[::-1], 3), 90, np.uint8)
    for _ in range(150):
        daub(image, rng.uniform(0, SIZE), rng)
    return image


def covered(images, frames, part, texture):
    """With a texture over a part of the image in these frames. `part` gives its mask and its sway for a frame."""
    for frame, image in enumerate(images):
        mask, sway = part(frame)
        yield np.roll(np.where(mask, texture, np.roll(image, -sway, 1)), sway, 1) if frame in frames else image


def region(rows=slice(None), columns=slice(None)):
    mask = np.zeros((*SIZE[::-1], 1), bool)
    mask[rows, columns] = True
    return lambda _frame: (mask, 0)


@scene(RENDERED, 0.8)
def beside_the_line(descriptor, seed, _data):
    """No hazard but the robot's own steering, lit and in the dark."""
    spots = along(Street.through(ROUTE), 0.12, start=2 + seed % 7, aside=0.4, turned=0.2, seed=seed)
    return [racks(descriptor, seed).drive(spots, night=night) for night in (False, True)]


@scene(RENDERED)
def other_aisles(descriptor, seed, _data):
    spots = along(Street.through([(3, 16), (47, 16), (47, 0), (30, 0)]), 0.15, aside=seed % 3 / 5, turned=seed % 3 / 10)
    yield racks(descriptor, seed).drive(spots, night=seed % 2)


@scene(RENDERED)
def wrong_way(descriptor, seed, _data):
    yield racks(descriptor, seed).drive(along(Street.through(ROUTE[::-1]), 0.12))


@scene(RENDERED, 0.6)
def missed_corner(descriptor, seed, _data):
    spots = along(Street.through([(8, 0), (36, 0)]), 0.1, aside=0.1, seed=seed)
    return [racks(descriptor, seed).drive(spots, with_odometry=each, night=seed % 2) for each in (False, True)]


@scene(RENDERED, 0.5)
def past_the_end(descriptor, seed, _data):
    yield racks(descriptor, seed).drive(along(Street.through([(28, 8), (52, 8)]), 0.1))
    street, site = town(descriptor, seed)
    yield site.drive(along(street, 0.25, 50, 85), night=seed % 2)


@scene(RENDERED, 0.4)
def carried(descriptor, seed, _data):
    """Put down elsewhere on the route, and then in an aisle that the map lacks."""
    site, other = racks(descriptor, seed), along(Street.through([(5, 16), (20, 16)]), 0.1)
    spots = site.taught[330:450] + site.taught[30:170] + other
    yield site.drive(spots, starts=(0, 120, 260))


def _through_doors(site, before, after, images, seed):
    doors = (real_routes.shaken(cloth(seed) // 4 + 100, at) for at in range(30))
    spots = before + [before[-1]._replace(y=-100)] * 30 + after
    return site.drive(spots, chain(map(site.world.render, before), doors, images))


@scene(RENDERED, 0.8)
def lift(descriptor, seed, _data):
    """The doors close in the middle of the route, and open on another floor with the same plan."""
    site, floor = racks(descriptor, seed), warehouse(seed + 500)
    for aside in (0.0, 0.3):
        spots = along(Street.through(ROUTE), 0.1, end=30, aside=aside, turned=aside / 3, seed=seed)
        upstairs = [spot._replace(y=100) for spot in spots[140:]]
        yield _through_doors(site, spots[:140], upstairs, map(floor.render, spots[140:]), seed)


@scene(RENDERED, 0.7)
def into_the_dark(descriptor, seed, _data):
    """The doors open on the same route, where it is now dark, and the robot keeps to the line less well."""
    street, outdoors = town(descriptor, seed)
    for site, after in (
        (racks(descriptor, seed), along(Street.through(ROUTE), 0.12, 14, 32, aside=0.4, turned=0.2, seed=seed)),
        (outdoors, along(street, 0.3, 42, 68, aside=0.6, seed=seed)),
    ):
        yield _through_doors(site, site.taught[:140], after, (site.world.render(spot, True) for spot in after), seed)


@scene(RENDERED)
def another_floor(descriptor, seed, _data):
    """The robot is started on a floor with the same plan and other goods, and drives the same way."""
    site, floor = racks(descriptor, seed), warehouse(seed + 500)
    spots = along(Street.through(ROUTE), 0.15, seed % 5 * 4, aside=seed % 3 / 6, turned=seed % 3 / 15, seed=seed)
    yield _nowhere(site.path, [floor.render(spot, seed % 2) for spot in spots])


@scene(RENDERED, 0.8)
def lights_out(descriptor, seed, _data):
    """They go out and come on again while the robot drives."""
    site, spots = racks(descriptor, seed), along(Street.through(ROUTE), 0.12, aside=0.15, seed=seed)
    yield site.drive(spots, (site.world.render(spot, 120 + seed % 40 < at < 300) for at, spot in enumerate(spots)))


@scene(RENDERED)
def half_stuck(descriptor, seed, _data):
    """One half of the image stops changing: while driving, or at a stop."""
    site, half = racks(descriptor, seed), region(columns=np.s_[:128] if seed % 2 else np.s_[128:])
    for stop in (0, 30):
        spots = site.taught[:100] + site.taught[100:101] * stop + site.taught[100:260]
        images = covered(map(site.world.render, spots), range(100, 400), half, site.world.render(spots[100]))
        yield site.drive(spots, images, is_scored=False)


@scene(RENDERED, 0.8)
def plain_wall(descriptor, seed, _data):
    world = warehouse(seed, is_plain=lambda wall: max(wall[1], wall[3]) < -1)
    site = Site(descriptor, world, along(Street.through([(2, 0), (45, 0)]), 0.08))
    yield site.drive(along(Street.through([(2, 0), (45, 0)]), 0.1, aside=0.1, seed=seed))


@scene(RENDERED, 0.8)
def loaded_while_teaching(descriptor, seed, _data):
    """At a stop of the teach run, a load comes to hide a third of the view. Later the robot drives without it."""
    world, spots = warehouse(seed), along(Street.through([(2, 8), (40, 8)]), 0.1)
    taught = spots[:80] + spots[80:81] * 50 + spots[80:]
    images = covered(map(world.render, taught), range(105, 1000), region(columns=np.s_[-85:]), cloth(seed))
    yield Site(descriptor, world, taught, images=images).drive(spots)


@scene(RENDERED)
def alike_pallets(descriptor, seed, _data):
    """Six crates in seven are the same. The map has no poses, and the second drive is in the next aisle."""
    street = Street.through([(2, 0), (45, 0)])
    site = Site(descriptor, warehouse(seed, variety=0.15), along(street, 0.1), with_poses=False)
    yield site.drive(along(street, 0.12, start=seed % 9, aside=0.1, seed=seed))
    yield site.drive(along(Street.through([(2, 8), (45, 8)]), 0.15))


def _two_of_a_kind(descriptor, seed, style, step):
    streets = [Street.through([(0, y), (300 * step, y)]) for y in (0, 20)]
    site = Site(descriptor, World(streets, seed, SIZE, style=style), along(streets[0], step, end=240 * step))
    return [site.drive(along(street, step, 20 * step, 235 * step, 0.1, 0.05, seed)) for street in streets]


@scene(RENDERED, 0.5)
def crop_rows(descriptor, seed, _data):
    return _two_of_a_kind(descriptor, seed, styles.CROPS, 0.1)


@scene(RENDERED, 0.3)
def tunnels(descriptor, seed, _data):
    return _two_of_a_kind(descriptor, seed, styles.TUNNEL, 0.2)


@scene(RENDERED)
def unmapped_streets(descriptor, seed, _data):
    yield unmapped_street(descriptor, 1 + seed % 3, seed)


@scene(RENDERED, 0.55)
def same_person(descriptor, seed, _data):
    """Someone walks ahead for a part of the teach run, and for another part of the drive. So does a load."""
    street = Street.winding(100, seed)
    world, spots = World([street], seed, SIZE), along(street, 0.5, end=75)
    body = cv2.ellipse(np.zeros((*SIZE[::-1], 1), np.uint8), (128, 140), (50, 120), 0, 0, 360, 1, cv2.FILLED)
    for part in (lambda frame: (body > 0, round(9 * np.sin(frame))), region(rows=np.s_[120:])):
        images = covered(map(world.render, spots), range(15, 45), part, cloth(seed))
        driven = along(street, 0.5, end=75, aside=0.5, seed=seed)
        images = list(images), covered(map(world.render, driven), range(90, 125), part, cloth(seed))
        yield Site(descriptor, world, spots, OUTDOORS, images[0]).drive(driven, images[1])


@scene(RENDERED, 0.6)
def colour_bars(descriptor, seed, _data):
    """The camera's driver shows a test card for a while, in the teach run and at other places of the drive."""
    street = Street.winding(70, seed)
    world, spots = World([street], seed, SIZE), along(street, 0.3, end=45)
    images = list(covered(map(world.render, spots), range(70, 80), region(), cloth(seed)))
    shown = covered(map(world.render, spots), [*range(10), *range(110, 120)], region(), cloth(seed))
    yield Site(descriptor, world, spots, OUTDOORS, images).drive(spots, shown)


@scene(RENDERED, 0.15)
def twins(descriptor, seed, _data):
    """The teach run passes the very same stretch twice, as if it were two. Each drive starts within the second."""
    street, other = Street.winding(75, seed), Street.winding(50, seed + 500)
    world, between = World([street], seed, SIZE), along(other, 0.4, end=20)
    first, second = along(street, 0.4, end=26), along(street, 0.4, 10.1, 50)
    images = [
        *map(world.render, first),
        *map(World([other], seed + 500, SIZE).render, between),
        *map(world.render, second),
    ]
    taught = [spot._replace(y=spot.y + 100) for spot in first + between] + second
    site = Site(descriptor, world, taught, OUTDOORS, images, with_poses=False)
    return [site.drive(along(street, 0.4, start, 40, 0.3, seed=seed), night=start > 12) for start in (11, 14, 18)]


@scene(RENDERED)
def started_anywhere(descriptor, seed, _data):
    """Short drives from a fresh start: on the route, in other aisles, the wrong way, and in another town."""
    rng, (street, site), elsewhere = np.random.default_rng(seed), town(descriptor, seed), town(descriptor, seed + 500)
    for corners in (ROUTE, ROUTE[::-1], [(3, 16), (45, 16)]) * 4:
        start = rng.uniform(0, 35)
        yield racks(descriptor, seed).drive(along(Street.through(corners), 0.15, start, start + 3, 0.2, seed=seed))
    for start in rng.uniform(0, 60, 5):
        yield site.drive(along(street, 0.4, start, start + 4, 0.5, seed=seed), night=start > 30)
        yield _nowhere(site.path, [*map(elsewhere[1].world.render, along(elsewhere[0], 0.4, start, start + 4))])


def leaning(images, seed):
    for frame, image in enumerate(images):
        size = image.shape[1::-1]
        turn = cv2.getRotationMatrix2D((size[0] / 2, size[1] / 2), 22 * np.sin(frame / 15 + seed), 1.05)
        yield cv2.warpAffine(image, turn, size, borderMode=cv2.BORDER_REFLECT)


@scene(RENDERED, 0.75)
def rolled(descriptor, seed, _data):
    street, site = town(descriptor, seed)
    spots = along(street, 0.4, 3, 68, aside=0.4, seed=seed)
    yield site.drive(spots, leaning(map(site.world.render, spots), seed))


@scene(RENDERED, 0.6)
def told_start(descriptor, seed, _data):
    """The robot stands, lit or in the dark, and is told where. Some of the time it is told wrongly."""
    rng = np.random.default_rng(seed)
    for site in (racks(descriptor, seed), town(descriptor, seed)[1]):
        for start in range(12):
            told, is_wrong = int(rng.integers(10, len(site.taught) - 10)), start % 4 == 3
            x, y, yaw = site.taught[(told + is_wrong * int(rng.integers(60, 140))) % len(site.taught)]
            spots = [site.taught[0]._make(np.array([x, y, yaw]) + rng.uniform(-1, 1, 3) * (0.25, 0.25, 0.08))] * 4
            yield site.drive(spots, night=start % 3 > 0, is_scored=not is_wrong, told=range(told - 8, told + 9))
    other = town(descriptor, seed + 500)[1]
    for told in rng.integers(10, 220, 8):
        yield _nowhere(site.path, [other.world.render(other.taught[told])])._replace(told=range(told - 8, told + 9))


@scene(RENDERED)
def told_on_another_floor(descriptor, seed, _data):
    """The robot stands where it is told that it does, but on a floor with the same plan and other goods."""
    rng, site, floor = np.random.default_rng(seed), racks(descriptor, seed), warehouse(seed + 500)
    for start, told in enumerate(rng.integers(10, len(site.taught) - 10, 40)):
        spot = site.taught[0]._make(site.taught[told] + rng.uniform(-1, 1, 3) * (0.25, 0.25, 0.08))
        yield _nowhere(site.path, [floor.render(spot, start % 2)])._replace(told=range(told - 8, told + 9))


def _on_a_circuit(descriptor, folder, day, lap, first=0, end=None):
    """The labels are loose: right is within a twelfth of a lap, and false beyond a sixth of a verified label."""
    with (folder / f"{day}.csv").open() as file:
        truth, is_verified = np.array([(int(row["ref_frame"]), int(row["verified"])) for row in csv.DictReader(file)]).T

    def errors(frames):
        apart = np.abs((first + frames - truth + lap / 2) % lap - lap / 2)
        return np.where(is_verified, apart, np.minimum(apart, lap / 6))

    path, is_mapped = (
        _recorded(descriptor, folder / "lap", first, end, 20),
        (truth - first) % lap < (end or lap) - first,
    )
    return Trial(day, path, read(folder / day), errors, is_mapped, (lap / 12, lap / 6), rate=20)


def _nowhere(path, images, rate=10):
    return Trial(
        "", path, images, lambda frames: np.full(len(frames), np.inf), np.zeros(len(images), bool), (0, 0), rate=rate
    )


@cache
def _recorded(descriptor, folder, first=0, end=None, rate=10):
    return record(descriptor, enumerate(read(folder)[first:end]), rate)


@scene(REAL, 0.85)
def aisles(descriptor, _seed, data):
    """A small robot's lap through two aisles of desks, one and three weeks later, and the wrong way round."""
    yield from (_on_a_circuit(descriptor, data / "aisles", day, 488) for day in ("2023-12-09", "2023-12-23"))
    yield _nowhere(_recorded(descriptor, data / "aisles/lap", rate=20), read(data / "aisles/reverse"), 20)


@scene(REAL)
def one_aisle(descriptor, _seed, data):
    """The same drives, with only one of the two aisles in the map."""
    return (_on_a_circuit(descriptor, data / "aisles", day, 488, 80, 340) for day in ("2023-12-09", "2023-12-23"))


@scene(REAL, 0.85)
def hall(descriptor, _seed, data):
    yield _on_a_circuit(descriptor, data / "hall", "2023-01-19", 242)


def _beyond_the_map(descriptor, seed, folders, count):
    """One part of a pass is mapped, and the other is driven in the very same light."""
    split = round(count * np.random.default_rng(seed).uniform(0.35, 0.65))
    for folder in folders:
        yield _nowhere(_recorded(descriptor, folder, 0, split), read(folder)[split + 10 : count])
        yield _nowhere(_recorded(descriptor, folder, split, count), read(folder)[: split - 10])


@scene(REAL)
def corridor(descriptor, seed, data):
    return _beyond_the_map(descriptor, seed, [data / "corridor" / each for each in ("ref", "query")], 111)


@scene(REAL)
def gardens_point(descriptor, seed, data):
    return _beyond_the_map(
        descriptor, seed, [data / "gardens_point" / each for each in ("day_left", "night_right")], 200
    )


@scene(REAL)
def nordland(descriptor, seed, data):
    return _beyond_the_map(descriptor, seed, [data / "nordland" / ("summer", "winter")[seed % 2]], 600)
