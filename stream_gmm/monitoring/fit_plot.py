"""A picture of a mixture over the rows that it was fitted to."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ..columns.arrays import Floats
from ..mixture import OnlineGMM

_MOST_POINTS = 5000
_CIRCLE = np.array([np.cos(np.linspace(0, 2 * np.pi, 181)), np.sin(np.linspace(0, 2 * np.pi, 181))])


def plot_fit(model: OnlineGMM, rows: Floats, names: Sequence[str]) -> Figure:
    """A histogram under curves for one column; for more, the first two with ellipses."""
    figure = Figure(figsize=(8, 5), dpi=150, layout="constrained")
    axes = figure.subplots()
    axes.spines[["top", "right"]].set_visible(False)
    (_draw_curves if len(names) == 1 else _draw_ellipses)(axes, model, rows)
    axes.set_xlabel(names[0], parse_math=False)
    axes.set_ylabel("density" if len(names) == 1 else names[1], parse_math=False)
    figure.legend(loc="outside right upper", frameon=False, fontsize="small")
    return figure


def _draw_curves(axes: Axes, model: OnlineGMM, rows: Floats) -> None:
    values = rows[~np.isnan(rows)]
    bins = min(max(round(2 * len(values) ** 0.5), 10), 120)
    _, edges, _ = axes.hist(values, bins, density=True, color="0.85")
    grid = np.linspace(edges[0], edges[-1], 1000)[:, None]
    density = np.exp(model.score_samples(grid))
    # A component on one repeated value is a spike, beside which all else would look flat.
    axes.set_ylim(0, min(max(axes.get_ylim()[1], 1.05 * density.max()), 2 * axes.get_ylim()[1]))
    for k, share in enumerate(model.predict_proba(grid).T):
        axes.plot(grid, density * share, color=f"C{k}", label=_label(model, k))
    axes.plot(grid, density, color="black", linestyle="dashed", linewidth=1, label="mixture")


def _draw_ellipses(axes: Axes, model: OnlineGMM, rows: Floats) -> None:
    """The ellipses lie at one and at two standard deviations."""
    shown = rows[:: 1 + len(rows) // _MOST_POINTS]
    colours = [f"C{k}" for k in model.predict(shown)]
    axes.scatter(shown[:, 0], shown[:, 1], s=8, c=colours, alpha=0.5, linewidths=0)
    for k, (mean, covariance) in enumerate(zip(model.means_, model.full_covariances_, strict=True)):
        outline = np.linalg.cholesky(covariance[:2, :2]) @ _CIRCLE
        axes.plot(*(mean[:2, None] + outline), color=f"C{k}", label=_label(model, k))
        axes.plot(*(mean[:2, None] + 2 * outline), color=f"C{k}", linewidth=0.7)


def _label(model: OnlineGMM, component: int) -> str:
    return f"component {component}: {model.weights_[component]:.1%}"
