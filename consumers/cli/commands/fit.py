"""`stream-gmm fit`: batch EM on the numeric columns of a file."""

import argparse
import json
import logging
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from stream_gmm.columns.arrays import Floats
from stream_gmm.errors import SettingsError
from stream_gmm.mixture import OnlineGMM
from stream_gmm.mixture.estimator.parameters import COVARIANCE_TYPES, InputError, checked_options
from stream_gmm.mixture.kernels.tiles import LARGEST
from stream_gmm.settings import Settings

from ...logs import read_numbers
from ...sinks.logging import printable

log = logging.getLogger(__name__)

_PICTURES = (".png", ".svg", ".pdf")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("file", metavar="FILE", help="a table in any format that replay reads; - is standard input")
    add("--columns", nargs="+", metavar="NAME", help="fit only these (default: all numeric)")
    add("--components", type=count, default="auto", metavar="N", help="how many (default: by BIC)")
    add("--covariance", choices=COVARIANCE_TYPES, default="full", help="its form (default: full)")
    add("--starts", type=int, default=10, metavar="N", help="keep the best of N (default: 10)")
    add("--seed", type=int, default=0, metavar="N", help="the random seed (default: 0)")
    add("--plot", type=Path, metavar="FILE", help="draw the first two columns: .png, .svg or .pdf")
    add("--json", action="store_true", help="print the result as JSON")


def count(text: str) -> int | str:
    return text if text == "auto" else int(text)


def main(arguments: argparse.Namespace, settings: Settings) -> None:
    if arguments.plot and arguments.plot.suffix.lower() not in _PICTURES:
        raise SettingsError(f"--plot takes a name that ends in {' or '.join(_PICTURES)}")
    model = OnlineGMM(
        arguments.components,
        covariance_type=arguments.covariance,
        n_init=arguments.starts,
        max_iter=1000,
        random_state=abs(arguments.seed),
    )
    try:
        checked_options(model)
    except InputError as error:
        message = str(error).replace("n_components", "--components").replace("n_init", "--starts")
        raise SettingsError(message) from None
    names, rows = _read(arguments.file, arguments.columns)
    # The last digits cost most of the iterations, which only a small file can afford.
    model.set_params(tol=np.clip(1e-9 * len(rows), 1e-8, 1e-4)).fit(rows)
    result = _result(model, names, rows)
    print(json.dumps(result, indent=2) if arguments.json else "\n".join(_lines(result)))
    if arguments.plot:
        from stream_gmm.monitoring.fit_plot import plot_fit

        plot_fit(model, rows, list(map(printable, names))).savefig(arguments.plot)


def _read(path: str, wanted: list[str] | None) -> tuple[list[str], Floats]:
    names, rows = read_numbers(path)
    if wanted:
        places = {name.strip().casefold(): place for place, name in enumerate(names)}
        if absent := [name for name in wanted if name.casefold() not in places]:
            raise SettingsError(
                f"no column {absent[0]!r} holds numbers; these do: {', '.join(names)}"
            )
        chosen = list(dict.fromkeys(places[name.casefold()] for name in wanted))
        names, rows = [names[place] for place in chosen], rows[:, chosen]
    if (too_large := np.abs(rows) >= LARGEST).any():
        log.warning(
            "numbers too large to fit count as missing", extra={"cells": int(too_large.sum())}
        )
        rows[too_large] = np.nan
    return names, rows[~np.isnan(rows).all(axis=1)]


def _result(model: OnlineGMM, names: list[str], rows: Floats) -> dict[str, Any]:
    return {
        "columns": names,
        "rows": len(rows),
        "missing_values": int(np.isnan(rows).sum()),
        "log_likelihood": float(model.score_samples(rows).sum()),
        "bic": model.bic(rows),
        "iterations": model.n_iter_,
        "converged": model.converged_,
        "weights": model.weights_.tolist(),
        "means": model.means_.tolist(),
        "covariances": model.full_covariances_.tolist(),
    }


def _lines(result: dict[str, Any]) -> Iterator[str]:
    ending = "converged" if result["converged"] else "not converged"
    yield f"rows            {result['rows']:,} ({result['missing_values']:,} values missing)"
    yield f"components      {len(result['weights'])}"
    yield f"log-likelihood  {result['log_likelihood']:.4f}"
    yield f"BIC             {result['bic']:.4f}"
    yield f"iterations      {result['iterations']} ({ending})"
    names = list(map(printable, result["columns"]))
    width = max(map(len, names))
    for k, weight in enumerate(result["weights"]):
        yield f"\ncomponent {k}, weight {weight:.4f}"
        yield f"  {'':{width}} {'mean':>12} {'std':>12} {'covariances':>12}"
        for j, name in enumerate(names):
            covariances = result["covariances"][k][j]
            cells = result["means"][k][j], covariances[j] ** 0.5, *covariances
            yield f"  {name:{width}}" + "".join(f" {cell:12.6g}" for cell in cells)
