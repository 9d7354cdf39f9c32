"""The demo's pictures. They are drawn, so that no photograph ships."""

from io import BytesIO

import numpy as np
from numpy.typing import NDArray
from PIL import Image

WIDTH, HEIGHT = 960, 600

Field = NDArray[np.float32]


class Canvas:
    """A picture to draw on. `x` and `y` are in pixels from the top left."""

    def __init__(self, top: str, bottom: str) -> None:
        self.y, self.x = np.mgrid[:HEIGHT, :WIDTH].astype(np.float32)
        down = self.y[..., None] / HEIGHT
        self.colours = _rgb(top) * (1 - down) + _rgb(bottom) * down

    def fill(self, colour: str, *insides: Field, opacity: float = 1) -> None:
        """Paint where all `insides` are positive. Each is about a distance in pixels, which smooths the edge."""
        cover = np.clip(np.minimum.reduce(insides) + 0.5, 0, 1) * opacity
        rows = cover.any(axis=1)
        self.colours[rows] += (_rgb(colour) - self.colours[rows]) * cover[rows, :, None]

    def oval(self, x: float, y: float, across: float, down: float, lean: float = 0) -> Field:
        reach = np.hypot((self.x - x) / across, (self.y - y - lean * (self.x - x)) / down)
        return np.asarray((1 - reach) * min(across, down))

    def below(self, y: float, height: float = 0, length: float = 1, shift: float = 0) -> Field:
        wave = np.sin(self.x / length + shift) + 0.35 * np.sin(2.3 * self.x / length + 2 * shift)
        return np.asarray(self.y - y - height * wave)

    def jpeg(self) -> bytes:
        Image.fromarray(self.colours.round().astype(np.uint8)).save(made := BytesIO(), "JPEG", quality=90)
        return made.getvalue()


def river() -> bytes:
    page = Canvas("e9d9bd", "f6c79a")
    page.fill("fdf3dc", page.oval(650, 215, 62, 62))
    page.fill("b9b9a3", page.below(265, 26, 170, 1))
    page.fill("8b9f8a", page.below(330, 30, 210, 3.6))
    page.fill("5f7d6c", page.below(392, 16, 140, 0.4))
    page.fill("b7cbc8", page.below(430))
    for y, across in ((452, 70), (474, 48), (496, 58), (518, 26)):
        page.fill("fdf3dc", page.oval(650, y, across, 3), opacity=0.8)
    page.fill("38513f", page.below(585, 22, 260, 3.9))
    heron = ((300, 452, 36, 15, -0.45), (326, 416, 5, 30, 0), (333, 388, 12, 6, 0), (352, 391, 16, 2, 0.12))
    for part in (*heron, (298, 490, 1.6, 36, 0), (308, 488, 1.6, 36, 0)):
        page.fill("3c4650", page.oval(*part))
    return page.jpeg()


def bowl() -> bytes:
    page = Canvas("ece4d4", "ddd0b8")
    page.fill("b98f66", page.below(400))
    page.fill("6b4a2f", page.oval(520, 492, 215, 24), opacity=0.3)
    page.fill("c9a983", page.oval(478, 478, 84, 18))
    body, under_rim = page.oval(480, 262, 232, 218), page.y - 262 - 0.05 * (page.x - 480)
    page.fill("dcc3a0", body, under_rim)
    page.fill("5d8580", body, under_rim, -page.below(410, 11, 30, 1))
    page.fill("e8dfc9", page.oval(480, 262, 232, 50, 0.05))
    page.fill("456965", page.oval(480, 263, 221, 42, 0.05))
    page.fill("ffffff", page.oval(335, 345, 9, 26, 1.2), opacity=0.25)
    return page.jpeg()


def lighthouse() -> bytes:
    page = Canvas("9fc0d4", "f1e8d6")
    page.fill("ffffff", page.oval(230, 150, 130, 20), opacity=0.6)
    page.fill("4f7f94", page.below(380))
    page.fill("6c98a6", page.below(470, 6, 40))
    tower = 26 + (page.y - 170) / 12 - abs(page.x - 560), page.y - 170, 440 - page.y
    page.fill("f7f3ea", *tower)
    page.fill("a4462c", *tower, 22 - abs(page.y % 90 - 45))
    page.fill("f3e1a4", 18 - abs(page.x - 560), 16 - abs(page.y - 154))
    page.fill("3c4650", page.y - 108 - abs(page.x - 560), 140 - page.y)
    page.fill("58604f", page.oval(680, 600, 400, 195))
    return page.jpeg()


def sea(sky: str, glow: str, water: str, sun: float) -> bytes:
    """A sail on open water, with the sun `sun` pixels from the top."""
    page = Canvas(sky, glow)
    page.fill("fdf3dc", page.oval(400, sun, 48, 48))
    page.fill(water, page.below(370))
    for y, across in ((390, 64), (414, 40), (440, 52), (468, 22)):
        page.fill("fdf3dc", page.oval(400, y, across, 3), opacity=0.7)
    page.fill("f7f3ea", page.x - 600, (page.y - 290) / 2 - (page.x - 600), 410 - page.y)
    page.fill("2f3740", page.oval(618, 414, 56, 16), page.y - 414)
    return page.jpeg()


def _rgb(colour: str) -> Field:
    return np.array(list(bytes.fromhex(colour)), np.float32)
