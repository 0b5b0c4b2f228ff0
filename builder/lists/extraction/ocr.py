"""Recognize the text in a picture with RapidOCR, which the `pictures` extra installs.

Text is detected in a small copy, since detection takes memory by the pixel. Each line is then cut
from the full picture, straightened and recognized, so a turned photo needs no second detection.
"""

import math
import os
import re
import threading
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from django.utils.translation import gettext_lazy as _
from numpy.typing import NDArray
from PIL import Image

from builder.lists.exceptions import InputTooLargeError
from builder.lists.extraction.layout import TextBox
from builder.lists.extraction.lines import join_runs
from builder.lists.extraction.pictures import make_missing_extra_error

_DETECTION_PIXELS = 800_000
_MAX_BOXES = 250
_LINE_HEIGHT = 48  # of the recognition model's input, in pixels
_MAX_LINE_WIDTH = 2000
# The sum of the boxes' width-to-height ratios, to which the time for recognition is proportional.
_MAX_TEXT_LENGTH = 1500
_MIN_UPRIGHT_SCORE = 0.9
_MIN_STROKE_LENGTH = 1.25 * _LINE_HEIGHT

Quad = NDArray[np.float64]  # four (x, y) corners, clockwise from the text's top left

_engine_lock = threading.Lock()  # The engine stores each call's options.


@dataclass(frozen=True)
class _Line:
    quad: Quad
    image: Image.Image
    text: str
    score: float


def recognize_text(image: Image.Image) -> list[TextBox]:
    """Return the text in `image`, positioned as if its page were upright and level.

    Raise `ParseError` if the extra is not installed, or if there is far more text than a list has.
    """
    with _engine_lock:
        quads = _orient_quads(image, _detect_quads(image))
        lines = [line for quad in quads if (line := _recognize_line(image, quad)).text]
    return _make_boxes(lines) if lines else []


@cache
def load_engine() -> Any:
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # onnxruntime reads it when it is imported.
    # OpenCV would otherwise reserve memory for a thread on each core, within the job's limit.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    os.environ.setdefault("OPENCV_FOR_THREADS_NUM", "1")
    try:
        import onnxruntime
        import rapidocr
    except ImportError:
        raise make_missing_extra_error() from None
    onnxruntime.disable_telemetry_events()  # for older releases, on Windows
    # Without explicit paths, RapidOCR downloads a model that it finds missing or changed.
    model_directory = Path(rapidocr.__file__).with_name("models")
    return rapidocr.RapidOCR(
        params={
            "Det.model_path": str(model_directory / "PP-OCRv6_det_small.onnx"),
            "Rec.model_path": str(model_directory / "PP-OCRv6_rec_small.onnx"),
            "Global.log_level": "critical",
            "Global.use_cls": False,
            "Global.max_side_len": 4096,
            # Padding a wide picture to the default ratio of 8 multiplies its time and memory.
            "Global.width_height_ratio": -1,
            "Det.limit_side_len": 32,
            # Below the defaults, which drop lone digits.
            "Det.thresh": 0.2,
            "Det.box_thresh": 0.3,
            "EngineConfig.onnxruntime.intra_op_num_threads": 1,
            "EngineConfig.onnxruntime.inter_op_num_threads": 1,
        }
    )


def _detect_quads(image: Image.Image) -> list[Quad]:
    scale = min(1, math.sqrt(_DETECTION_PIXELS / (image.width * image.height)))
    size = [max(32, round(side * scale / 32) * 32) for side in image.size]
    small_image = image.resize((size[0], size[1]), Image.Resampling.BICUBIC, reducing_gap=2)
    boxes = getattr(load_engine()(small_image, use_det=True, use_rec=False), "boxes", None)
    quads = [] if boxes is None else list(np.asarray(boxes, float) * image.size / size)
    if len(quads) > _MAX_BOXES or sum(map(_compute_elongation, quads)) > _MAX_TEXT_LENGTH:
        raise InputTooLargeError(
            _("This picture has far more text than a list. Crop it to the list."),
            code="picture-text-too-long",
        )
    return quads


def _measure_quad(quad: Quad) -> tuple[float, float]:
    """Return the width and height of `quad`."""
    return max(1, math.dist(quad[0], quad[1])), max(1, math.dist(quad[0], quad[3]))


def _compute_elongation(quad: Quad) -> float:
    sides = _measure_quad(quad)
    return max(sides) / min(sides)


def _orient_quads(image: Image.Image, quads: list[Quad]) -> list[Quad]:
    """Return `quads` with their corners rotated by the quarter turns that make the text upright."""
    if not quads:
        return []
    longest_quads = sorted(quads, key=_compute_elongation)[-3:]
    is_sideways = sum(width - height for width, height in map(_measure_quad, longest_quads)) < 0
    scores: dict[int, float] = {}
    for turn_count in (1, 3) if is_sideways else (0, 2):
        sample = np.roll(longest_quads[len(longest_quads) // 2], turn_count, axis=0)
        scores[turn_count] = _recognize_line(image, sample).score
        if turn_count == 0 and scores[0] >= _MIN_UPRIGHT_SCORE:
            break
    best_turn_count = max(scores, key=scores.__getitem__)
    return [np.roll(quad, best_turn_count, axis=0) for quad in quads]


def _recognize_line(image: Image.Image, quad: Quad) -> _Line:
    width, height = _measure_quad(quad)
    corners = quad[[0, 3, 2, 1]].flatten().tolist()
    line_image = image.transform(
        (round(width), round(height)), Image.Transform.QUAD, corners, Image.Resampling.BICUBIC
    )
    line_width = min(_MAX_LINE_WIDTH, max(8, round(_LINE_HEIGHT * width / height)))
    line_image = line_image.resize((line_width, _LINE_HEIGHT), Image.Resampling.BICUBIC)
    result = load_engine()(line_image, use_det=False, use_rec=True)
    if not getattr(result, "txts", None):
        return _Line(quad, line_image, "", 0)
    return _Line(quad, line_image, result.txts[0].strip(), float(result.scores[0]))


def _make_boxes(lines: list[_Line]) -> list[TextBox]:
    """Return a box for each of `lines`, without the page's rotation and perspective."""
    baselines = np.array([line.quad[1] - line.quad[0] for line in lines])
    widths = np.hypot(*baselines.T)
    weights = np.array([_compute_elongation(line.quad) for line in lines]) ** 2
    direction_x, direction_y = np.average(baselines, axis=0, weights=weights)
    angle = math.atan2(direction_y, direction_x)
    rotation = np.array([[math.cos(angle), -math.sin(angle)], [math.sin(angle), math.cos(angle)]])
    xs, ys = (np.array([line.quad.mean(axis=0) for line in lines]) @ rotation).T
    runs, rises = (baselines @ rotation).T
    slopes = rises / np.maximum(runs, 1)
    boxes = []
    for line, x, y, width in zip(lines, xs, ys, widths, strict=True):
        height = _measure_quad(line.quad)[1]
        # In perspective the slope changes down the page, so nearby lines count most.
        slope = np.average(slopes, weights=weights / (1 + ((ys - y) / (4 * height)) ** 2))
        text = _mark_struck_words(line) + (" 👑" if _has_gold_emoji(line.image) else "")
        middle = y - slope * (x - xs.mean())
        boxes.append(TextBox(text, x - width / 2, x + width / 2, middle, height))
    return boxes


def _mark_struck_words(line: _Line) -> str:
    """Return the text of `line`, with "~~" around the words that a level stroke crosses."""
    pixels = np.asarray(line.image.convert("L"), float)
    contrast = np.abs(pixels - np.median(pixels[[0, 1, -2, -1]], axis=0))
    ink = contrast > 0.4 * np.percentile(contrast, 99)
    top, bottom = round(0.38 * _LINE_HEIGHT), round(0.66 * _LINE_HEIGHT)
    start, end = max(
        (_find_longest_run(ink[y : y + 3].any(axis=0)) for y in range(top, bottom - 2)),
        key=lambda run: run[1] - run[0],
    )
    ink_columns = np.flatnonzero(ink.any(axis=0))
    if end - start < _MIN_STROKE_LENGTH:
        return join_runs([(line.text, False)])
    character_width = (ink_columns[-1] - ink_columns[0]) / len(line.text)

    def is_struck(word: re.Match[str]) -> bool:
        centre = ink_columns[0] + character_width * (word.start() + word.end()) / 2
        return bool(start <= centre <= end)

    words = list(re.finditer(r"\S+\s*", line.text))
    # Blur can join the letters of one word, but only a stroke also crosses a space.
    struck_words = [word for word in words if is_struck(word)]
    is_stroke = len(struck_words) > 1 or _is_thin_stroke(ink[:, start:end])
    return join_runs((word[0], is_stroke and word in struck_words) for word in words)


def _is_thin_stroke(ink: NDArray[np.bool_]) -> bool:
    """Return whether a few rows of `ink` are full, and those just above and below are not."""
    coverage = ink.mean(axis=1)
    row = int(coverage.argmax())
    neighbours = coverage[[max(row - 6, 0), min(row + 6, len(coverage) - 1)]]
    return bool(coverage[row] > 0.97 and neighbours.max() < 0.7)


def _find_longest_run(flags: NDArray[np.bool_]) -> tuple[int, int]:
    """Return (start, end) of the longest run of true `flags`."""
    edges = np.flatnonzero(np.diff(np.concatenate([[0], flags, [0]])))
    runs = zip(edges[::2].tolist(), edges[1::2].tolist(), strict=True)
    return max(runs, key=lambda run: run[1] - run[0], default=(0, 0))


def _has_gold_emoji(line_image: Image.Image) -> bool:
    """Return whether the line has one gold patch of an emoji's size.

    The recognizer drops emoji, and in a list a gold one is nearly always the Leader's crown.
    """
    red, green, blue = np.moveaxis(np.asarray(line_image, int), 2, 0)
    is_gold = (red > 180) & (green > 130) & (red - blue > 110) & (red >= green)
    gold_columns = np.flatnonzero(is_gold.any(axis=0))
    if not gold_columns.size or line_image.width < 4 * _LINE_HEIGHT:
        return False
    return bool(np.ptp(gold_columns) < 1.2 * _LINE_HEIGHT and is_gold.sum() > _LINE_HEIGHT**2 / 12)
