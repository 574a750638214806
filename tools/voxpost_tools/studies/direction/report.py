"""The study's tables and figure, and each of the paper's claims beside what was measured."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from voxpost.base.arrays import Floats
from voxpost_tools.figures import panels
from voxpost_tools.studies import Findings
from voxpost_tools.studies.direction import experiments as grid
from voxpost_tools.studies.direction.experiments import METHODS, SNRS_DB, Errors, Scale, Trial
from voxpost_tools.tables import grid_table, markdown_table

#: The imperfection sweep pools these SNRs, so that noise does not hide it.
HIGH_SNRS = np.array(SNRS_DB) >= 10
#: A change smaller than this share counts as none.
NOTABLE = 0.2

Sweep = tuple[str, Sequence[float], dict[str, list[Floats]]]


def study(data: Path, scale: str) -> Findings:
    errors = grid.measure_errors(data, grid.SCALES[scale])
    return Findings(_report(errors, grid.SCALES[scale]), _figure(errors))


def sweeps(errors: Errors) -> list[Sweep]:
    """Each factor's name, its values, and each method's errors at each value."""
    by_rho = {m: [errors[Trial(m, rho)][HIGH_SNRS] for rho in grid.RHOS] for m in METHODS}
    by_sectors = {
        "ResNet": [errors[Trial("ResNet", sectors=count)] for count in grid.SECTOR_COUNTS]
    }
    by_alpha = {m: [errors[Trial(m, alpha=alpha)] for alpha in grid.ALPHAS] for m in METHODS[1:]}
    return [
        ("SNR, dB", SNRS_DB, {m: list(errors[Trial(m)]) for m in METHODS}),
        ("rho", grid.RHOS, by_rho),
        ("sectors", grid.SECTOR_COUNTS, by_sectors),
        ("alpha", grid.ALPHAS, by_alpha),
    ]


def _report(errors: Errors, scale: Scale) -> list[str]:
    parts = [
        f"{scale.samples:,} samples for each rho, in steps of {scale.step_deg} degrees (the paper: "
        f"about 45,000, and 0.1); {scale.units} residual unit(s) a stage (the paper: 4).\n"
        f"Unless swept: rho {grid.RHO}, {grid.SECTORS} sectors, alpha {grid.ALPHA:g}, all SNRs "
        "(for rho, 10 dB and up).\nEach cell is the RMSE in degrees, then the median error."
    ]
    for name, values, methods in sweeps(errors):
        parts.append(grid_table([name, *(f"{value:g}" for value in values)], methods, _cell))
    claims = [(claim, found, "yes" if holds else "no") for claim, found, holds in _claims(errors)]
    return [*parts, markdown_table(("claim", "measured RMSE", "holds"), claims)]


def _figure(errors: Errors) -> Any:
    figure, (axes,) = panels(1, 4, sharey=True)
    for axis, (name, values, methods) in zip(axes, sweeps(errors), strict=True):
        for method, cells in methods.items():
            colour = f"C{METHODS.index(method)}"
            axis.semilogy(values, [_rmse(cell) for cell in cells], "o-", color=colour, label=method)
        axis.set(xlabel=name, xticks=values)
    axes[0].set_ylabel("RMSE, degrees")
    figure.legend(*axes[0].get_legend_handles_labels(), loc="outside right center", frameon=False)
    return figure


def _claims(errors: Errors) -> list[tuple[str, str, bool]]:
    snr, rho, sectors, alpha = (
        {m: dict(zip(values, map(_rmse, cells), strict=True)) for m, cells in methods.items()}
        for _, values, methods in sweeps(errors)
    )
    count, weighting, music = sectors["ResNet"], alpha["ResNet"], rho["MUSIC"]
    rival = min(rho[method][0] for method in METHODS[1:])
    pooled = {method: _rmse(errors[Trial(method)]) for method in METHODS}
    return [
        _less("Sectors help: 6 against 1", count[6], count[1]),
        _no_more("No gain past 6 sectors: 6 against 10", count[6], count[10]),
        _less("MUSIC is best on a perfect array: against the next", music[0], rival),
        _less("MUSIC falls off with imperfection: rho 0 against 1", music[0], music[1]),
        _no_more("The ResNet holds: rho 1 against 0", rho["ResNet"][1], rho["ResNet"][0]),
        _less("MUSIC falls off below 10 dB: 10 against 0", snr["MUSIC"][10], snr["MUSIC"][0]),
        _less("The ResNet beats MUSIC at 0 dB", snr["ResNet"][0], snr["MUSIC"][0]),
        _less("The ResNet beats the MLP", pooled["ResNet"], pooled["MLP"]),
        _less("The ResNet beats LS-TDOA", pooled["ResNet"], pooled["LS-TDOA"]),
        _less("Weighting frames helps: alpha 4 against 0", weighting[grid.ALPHA], weighting[0]),
    ]


def _less(claim: str, first: float, second: float) -> tuple[str, str, bool]:
    return claim, f"{first:.2f} against {second:.2f}", first * (1 + NOTABLE) < second


def _no_more(claim: str, first: float, second: float) -> tuple[str, str, bool]:
    return claim, f"{first:.2f} against {second:.2f}", first <= second * (1 + NOTABLE)


def _cell(errors_deg: Floats) -> str:
    return f"{_rmse(errors_deg):.2f} ({np.median(np.abs(errors_deg)):.2f})"


def _rmse(errors_deg: Floats) -> float:
    return float(np.sqrt(np.mean(np.square(errors_deg))))
