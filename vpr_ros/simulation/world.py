"""A world of textured walls along streets, drawn by casting one ray for each image column."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence

import cv2
import numpy as np

from vpr_ros.arrays import Floats, Image
from vpr_ros.simulation import textures
from vpr_ros.simulation.street import Spot, Street
from vpr_ros.simulation.styles import TOWN, Style

FIELD_OF_VIEW = float(np.radians(80))
EYE_HEIGHT = 1.2
SIGHT = 60.0
LAYERS = 3  # Walls drawn in one column: a tall one shows above a low one.
TILES_ACROSS = 64


class World:
    """The same streets, style and seed always give the same world."""

    def __init__(
        self,
        streets: Sequence[Street],
        seed: int = 0,
        size: tuple[int, int] = (320, 240),
        field_of_view: float = FIELD_OF_VIEW,
        style: Style = TOWN,
        board_textures: Callable[[np.random.Generator], list[tuple[Image, Image]]] = lambda _: [],
    ) -> None:
        """Boards are walls that can be moved. None is anywhere until it is put there."""
        rng = np.random.default_rng(seed)
        self._houses = np.array(
            [wall for each in streets for wall in style.walls(each, rng) if _is_clear(wall, streets, style.clearance)]
        )
        self.put([])
        looks = [style.texture(wall, rng) for wall in self._houses] + board_textures(rng)
        colours, glows = zip(*looks, strict=True)
        self._colours, self._glows = _texture_atlas(colours), _texture_atlas(glows)
        self._ground, self._sky = textures.ground(rng), style.sky
        self._grain = rng.normal(0, 2, (size[1] + 64, size[0] + 64, 3)).astype(np.float32)
        self.noise = rng

        self.focal_length = size[0] / 2 / float(np.tan(field_of_view / 2))
        # For each column and row, the metres to the left and down per metre ahead.
        self._left = ((size[0] - 1) / 2 - np.arange(size[0], dtype=np.float32)) / self.focal_length
        self._down = (np.arange(size[1], dtype=np.float32) - (size[1] - 1) / 2)[:, None] / self.focal_length

    def put(self, boards: Sequence[tuple[int, list[float]]]) -> None:
        """In place of those that were there. Each is its texture's number, and its two ends and height."""
        walls = np.vstack([self._houses, *(wall for _, wall in boards)])
        self._starts, self._spans, self._heights = walls[:, :2], walls[:, 2:4] - walls[:, :2], walls[:, 4]
        self._tiles = np.array([*range(len(self._houses)), *(len(self._houses) + texture for texture, _ in boards)])

    def render(self, spot: Spot, night: bool = False) -> Image:
        """What a level camera sees, with fresh sensor noise on every call."""
        cos, sin = np.cos(spot.yaw), np.sin(spot.yaw)
        rays = np.array([cos - sin * self._left, sin + cos * self._left], np.float32)
        image, depth = self._backdrop(spot, rays)
        glow = np.zeros_like(image)
        for wall, ahead, across in self._hits(spot, rays):
            from_top = 1 - (EYE_HEIGHT - self._down * ahead) / self._heights[wall].astype(np.float32)
            seen = ((from_top >= 0) & (from_top <= 1) & (ahead < SIGHT)).astype(np.uint8)
            tile_row, tile_column = np.array(np.divmod(self._tiles[wall], TILES_ACROSS), np.float32) * textures.SIZE
            x = np.broadcast_to(tile_column + across * (textures.SIZE - 1), seen.shape).copy()
            y = tile_row + from_top * (textures.SIZE - 1)
            cv2.copyTo(cv2.remap(self._colours, x, y, cv2.INTER_LINEAR), seen, image)
            if night:
                cv2.copyTo(cv2.remap(self._glows, x, y, cv2.INTER_LINEAR), seen, glow)
                depth = np.where(seen, ahead, depth)
        if night:
            headlight = cv2.cvtColor(0.1 + 0.45 / (1 + (depth / 5) ** 2), cv2.COLOR_GRAY2BGR)
            image = cv2.max(cv2.multiply(image, headlight, dtype=cv2.CV_8U), glow)
        row, column = self.noise.integers(0, 64, 2)
        grain = self._grain[row : row + image.shape[0], column : column + image.shape[1]]
        return cv2.add(cv2.GaussianBlur(image, (3, 3), 0), grain, dtype=cv2.CV_8U)

    def _backdrop(self, spot: Spot, rays: Floats) -> tuple[Image, Floats]:
        """The ground and the sky, and the distance to each of their pixels."""
        depth = EYE_HEIGHT / np.maximum(self._down, np.float32(EYE_HEIGHT / SIGHT))
        x, y = ((np.float32(origin) + depth * ray) * 10 for origin, ray in zip(spot[:2], rays, strict=True))
        image = cv2.remap(self._ground, x, y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_WRAP)
        image[: len(image) // 2] = self._sky
        return image, np.repeat(depth, image.shape[1], axis=1)

    def _hits(self, spot: Spot, rays: Floats) -> Iterator[tuple[Floats, Floats, Floats]]:
        """For each column, back to front: the wall hit, how far ahead, and where across it."""
        offsets = self._starts - spot[:2]
        near = np.argsort(np.linalg.norm(offsets, axis=1))[:120]
        (x, y), (dx, dy) = offsets[near].T[..., None], self._spans[near].T[..., None]
        crossing = rays[0] * dy - rays[1] * dx + 1e-9
        ahead, across = (x * dy - y * dx) / crossing, (x * rays[1] - y * rays[0]) / crossing
        ahead[(ahead < 0.1) | (across < 0) | (across > 1)] = SIGHT
        columns = np.arange(rays.shape[1])
        for hit in np.argsort(ahead, axis=0)[:LAYERS][::-1]:
            yield near[hit], ahead[hit, columns].astype(np.float32), across[hit, columns].astype(np.float32)


def _is_clear(wall: list[float], streets: Sequence[Street], clearance: float) -> bool:
    points = np.linspace(wall[:2], wall[2:4], 5)
    return all(street.nearest(x, y)[1] > clearance for street in streets for x, y in points)


def _texture_atlas(tiles: Sequence[Image]) -> Image:
    """All the textures in one image, so that one lookup draws every wall."""
    padded = [*tiles, *[np.zeros_like(tiles[0])] * (-len(tiles) % TILES_ACROSS)]
    return np.vstack([np.hstack(padded[at : at + TILES_ACROSS]) for at in range(0, len(padded), TILES_ACROSS)])
