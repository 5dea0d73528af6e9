"""Figures from a result's tables. In maps, y runs downwards, as in segments.png."""

from __future__ import annotations

import math
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from ._extension import core

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_GREY = "#e0e0e0"
_MOST_CELLS_PER_PIXEL = 16


def colour_of(segment: int) -> str:
    """The colour that segments.png gives a segment, counted from 1."""
    return core.segment_colour(segment - 1) if segment > 0 else _GREY


def _literal(text: object) -> str:
    """Between dollar signs, matplotlib would read a name as a formula."""
    return str(text).replace("$", r"\$")


def _panels(count: int, inches: float, columns: int = 0) -> tuple[Figure, list[Axes]]:
    from matplotlib import pyplot

    columns = columns or math.ceil(math.sqrt(count))
    rows = math.ceil(count / columns)
    figure = pyplot.figure(figsize=(inches * columns + 1, inches * rows), layout="constrained")
    return figure, [figure.add_subplot(rows, columns, i + 1) for i in range(count)]


def _grid_positions(values: NDArray[np.float64]) -> tuple[NDArray[np.float64], float]:
    gaps = np.diff(np.unique(values))
    step = float(gaps.min()) if len(gaps) else 1.0
    return np.rint((values - values.min()) / step), step


def _draw_map(axes: Axes, pixels: pd.DataFrame, values: NDArray[Any], **colours: Any) -> Any:
    """An image where the pixels lie on a rectangular grid, and otherwise dots."""
    x, y = pixels["x"].to_numpy(), pixels["y"].to_numpy()
    (column, width), (row, height) = _grid_positions(x), _grid_positions(y)
    axes.set_axis_off()
    if (row.max() + 1) * (column.max() + 1) <= _MOST_CELLS_PER_PIXEL * len(x):
        image = np.full((int(row.max()) + 1, int(column.max()) + 1), np.nan)
        image[row.astype(int), column.astype(int)] = values
        # On a hexagonal grid, every other cell is empty.
        if np.isfinite(image[:, 1:] + image[:, :-1]).any():
            return axes.imshow(image, aspect=height / width, interpolation="nearest", **colours)
    axes.set_aspect("equal")
    axes.invert_yaxis()
    area = 0.6 * (72 * axes.get_position().height * axes.figure.bbox.height / axes.figure.dpi) ** 2
    return axes.scatter(x, y, min(area / len(x), 80), values, linewidths=0, **colours)


def _planes(pixels: pd.DataFrame) -> list[tuple[str, NDArray[np.intp]]]:
    """The title and the rows of each section, or of each z plane."""
    keys = [key for key in ("section", "z") if key in pixels]
    # Scattered points in space have no planes, and are seen from above.
    keys = [key for key in keys if key == "section" or 1 < pixels[key].nunique() <= 36]
    if not keys:
        return [("", np.arange(len(pixels)))]
    return [
        (_literal(", ".join(f"z = {n:g}" if isinstance(n, float) else n for n in names)), g.index)
        for names, g in pixels.groupby(keys, sort=False)
    ]


def segment_maps(pixels: pd.DataFrame, segments: int) -> Figure:
    from matplotlib.colors import ListedColormap
    from matplotlib.patches import Patch

    planes, labels = _planes(pixels), pixels["segment"].to_numpy()
    figure, panels = _panels(len(planes), 5 if len(planes) == 1 else 3.5)
    colours = ListedColormap([colour_of(segment) for segment in range(segments + 1)])
    for axes, (title, rows) in zip(panels, planes, strict=True):
        _draw_map(
            axes, pixels.iloc[rows], labels[rows], cmap=colours, vmin=-0.5, vmax=segments + 0.5
        )
        axes.set_title(title)
    keys = [Patch(color=colour_of(n), label=str(n or "background")) for n in np.unique(labels)]
    columns = math.ceil(len(keys) / 16)
    figure.legend(
        handles=keys, title="segment", loc="outside right upper", ncols=columns, frameon=False
    )
    return figure


def score_maps(pixels: pd.DataFrame, scores: pd.DataFrame) -> Figure:
    planes = _planes(pixels)
    figure, panels = _panels(scores.shape[1] * len(planes), 2.6, len(planes) * (len(planes) > 1))
    remaining = iter(panels)
    for factor, column in scores.items():
        values = column.to_numpy()
        low, high = np.nanpercentile(values, [0.5, 99.5])
        for title, rows in planes:
            axes = next(remaining)
            _draw_map(axes, pixels.iloc[rows], values[rows], vmin=low, vmax=high)
            axes.set_title(f"{factor} {title}".strip())
    return figure


def heat_map(
    values: NDArray[Any], rows: Iterable[Any], columns: Iterable[Any], titles: tuple[str, str, str]
) -> Figure:
    """`titles` are those of the rows, the columns and the values."""
    figure, [axes] = _panels(1, 4.5)
    top = float(np.nanmax(np.abs(values)))
    colours, bottom = ("RdBu_r", -top) if np.nanmin(values) < 0 else ("Blues", 0)
    image = axes.imshow(values, cmap=colours, vmin=bottom, vmax=top, aspect="auto")
    axes.set_yticks(range(values.shape[0]), list(map(_literal, rows)))
    axes.set_xticks(range(values.shape[1]), list(map(_literal, columns)))
    axes.set(ylabel=titles[0], xlabel=titles[1])
    figure.colorbar(image, label=titles[2])
    return figure


def scatter(first: pd.Series, second: pd.Series, labels: Any) -> Figure:
    import pandas as pd
    from matplotlib.patches import Patch

    figure, [axes] = _panels(1, 4.5)
    classes = pd.Categorical(np.zeros(len(first)) if labels is None else labels)
    colours = np.array([colour_of(n) for n in range(len(classes.categories) + 1)])
    size = min(20, 20_000 / len(first))
    axes.scatter(first, second, size, colours[classes.codes.astype(int) + 1], linewidths=0)
    axes.set(xlabel=first.name, ylabel=second.name)
    if labels is not None:
        keys = [Patch(color=colour) for colour in colours[1:]]
        figure.legend(
            keys, map(_literal, classes.categories), loc="outside right upper", frameon=False
        )
    return figure


def strongest_loadings(loadings: pd.DataFrame, top: int) -> Figure:
    figure, panels = _panels(loadings.shape[1], max(2.8, top / 4))
    for axes, (factor, column) in zip(panels, loadings.items(), strict=True):
        strongest = column.iloc[np.argsort(-column.abs().to_numpy())[:top][::-1]]
        names = [": ".join(map(str, n)) if isinstance(n, tuple) else n for n in strongest.index]
        ticks = list(map(_literal, names))
        axes.barh(range(len(names)), strongest, tick_label=ticks, color=colour_of(1))
        axes.tick_params(labelsize="small")
        axes.set_title(str(factor))
    return figure
