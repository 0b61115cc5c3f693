"""The look that the notebooks share."""

from typing import Any

import matplotlib.pyplot as plt
import pandas as pd
from matplotlib import ticker

NAMES = {"redlock": "Redlock", "zookeeper": "ZooKeeper", "etcd": "etcd"}
# Told apart by marker as well as by colour.
STYLES = {
    "redlock": {"color": "#D55E00", "marker": "o"},
    "zookeeper": {"color": "#009E73", "marker": "s"},
    "etcd": {"color": "#0072B2", "marker": "^"},
}
LOOK = {"axes.spines.top": False, "axes.spines.right": False, "axes.grid": True, "grid.alpha": 0.25,
        "axes.axisbelow": True, "axes.titlelocation": "left", "legend.frameon": False, "figure.dpi": 90}


def panels(*titles: str, sharey: bool = False) -> Any:
    """Axes side by side, one for each title."""
    plt.rcParams.update(LOOK)
    _, axes = plt.subplots(1, len(titles), figsize=(max(6.5, 4.8 * len(titles)), 3.6), sharey=sharey,
                           squeeze=False, constrained_layout=True)
    for ax, title in zip(axes[0], titles):
        ax.set_title(title)
    return axes[0] if len(titles) > 1 else axes[0][0]


def chance(frame: pd.DataFrame, name: str) -> pd.DataFrame:
    """Adds the column `name`: the share of runs that violated that property."""
    return frame.assign(**{name: frame[f"{name}_violated"].astype(float) / frame.runs})


def line(ax: Any, rows: pd.DataFrame, x: str, y: str, band: bool = False, **style: Any) -> None:
    """`y` against `x`. The band is its 95% interval."""
    (drawn,) = ax.plot(rows[x], rows[y], markersize=5, **style)
    if band:
        ax.fill_between(rows[x], rows[f"{y}_low"], rows[f"{y}_high"], color=drawn.get_color(), alpha=0.12,
                        linewidth=0)


def lines(ax: Any, frame: pd.DataFrame, x: str, y: str, band: bool = False) -> None:
    """A line for each protocol."""
    for protocol, name in NAMES.items():
        line(ax, frame[frame.protocol == protocol], x, y, band, label=name, **STYLES[protocol])
    ax.legend()


def percent(axis: Any) -> None:
    axis.set_major_formatter(lambda share, _: f"{100 * share:g}%")


def ticks(axis: Any, values: Any) -> None:
    """Labels just these values, as plain numbers."""
    axis.set_ticks(list(values), [f"{value:g}" for value in values])
    axis.set_minor_locator(ticker.NullLocator())
