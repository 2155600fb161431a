import json
from pathlib import Path

import numpy as np
import pytest
from sklearn.mixture import GaussianMixture

from stream_gmm import OnlineGMM
from stream_gmm.monitoring.fit_plot import plot_fit
from support.command import stream_gmm
from support.mixtures import Truth

ROWS = Truth.blobs([0, 50], [4, 53]).draw(np.random.default_rng(0), 300).round(3)


@pytest.fixture
def table(tmp_path):
    lines = ["name,spend,$\\visits$", *(f"p{i},{x},{y}" for i, (x, y) in enumerate(ROWS))]
    (path := tmp_path / "table.csv").write_text("\n".join(lines))
    return path


def test_it_finds_the_best_fit_to_the_numeric_columns_and_draws_it(table):
    picture = table.with_suffix(".png")
    result = json.loads(stream_gmm("fit", table, "--json", "--plot", picture).stdout)
    best = GaussianMixture(2, n_init=3, tol=1e-9, random_state=0).fit(ROWS)
    assert result["columns"] == ["spend", "$\\visits$"]
    assert result["log_likelihood"] == pytest.approx(300 * best.score(ROWS), abs=0.01)
    assert sorted(result["weights"]) == pytest.approx(sorted(best.weights_), abs=1e-3)
    assert Path(picture).read_bytes().startswith(b"\x89PNG")


def test_chosen_columns_with_missing_and_absurd_cells_are_fitted_from_standard_input():
    text = "A,B,C\n1,10,5\n3,,5\n2,1e308,5\n2,10,5\n"
    result = stream_gmm("fit", "-", "--columns", "b", "a", "--components", 1, stdin=text)
    assert "rows            4 (2 values missing)" in result.stdout
    assert [line.split()[:2] for line in result.stdout.splitlines()[-2:]] == [
        ["B", "10"],
        ["A", "2"],
    ]
    assert "too large" in result.stderr


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--columns", "name"], "no column 'name' holds numbers; these do: spend"),
        (["--components", 0], "--components must be a whole number"),
        (["--plot", "fit.txt"], "ends in .png"),
    ],
)
def test_wrong_usage_is_named(table, arguments, message):
    assert message in stream_gmm("fit", table, *arguments, expect=2).stderr


def test_one_column_is_drawn_as_curves_that_add_up_to_a_density():
    model = OnlineGMM(2, random_state=0).fit(ROWS[:, :1])
    first, second, mixture = plot_fit(model, ROWS[:, :1], ["spend"]).axes[0].lines
    x, y = mixture.get_xydata().T
    assert first.get_xydata()[:, 1] + second.get_xydata()[:, 1] == pytest.approx(y)
    assert np.trapezoid(y, x) == pytest.approx(1, abs=0.02)


def test_two_columns_are_drawn_with_ellipses_at_one_and_two_deviations():
    model = OnlineGMM().fit(ROWS)
    for radius, line in enumerate(plot_fit(model, ROWS, ["a", "b"]).axes[0].lines, 1):
        deviations = line.get_xydata() - model.means_
        assert (deviations @ model.precisions_[0] * deviations).sum(1) == pytest.approx(radius**2)
