"""The model behind separation: a mixture of complex angular central Gaussians in each bin.

Each talker is a class, which starts as a plane wave from their bearing plus a diffuse echo, and
learns the room's real response from the bins that it wins. The background is one more class.
"""

from typing import NamedTuple

import numpy as np

from voxpost.base.arrays import Array, Flags, Floats, Integers
from voxpost.direction.geometry import Aim, diffuse_coherence, leads_s
from voxpost.direction.separation.stft import LongStft
from voxpost.direction.spectra import BANDS_HZ
from voxpost.kernels import mixture, spatial
from voxpost.kernels.mixture import TILE, Classes

#: The echo's power, against the direct sound's, and what each microphone adds of its own.
ECHO_RATIO, UNSHARED_RATIO = 4.0, 0.02
#: A class's start weighs as much as this many frames. With less, one talker takes another's echo.
TALKER_PRIOR_FRAMES, BACKGROUND_PRIOR_FRAMES = 5.0, 60.0
#: A class's share of a tile follows its share of the tiles this near, and of the voice's main band.
NEAR_HZ, MAIN_BAND_HZ = 100.0, 2000.0
LEAST_SHARE = 1e-3
#: A class learns only within this long of its talker being heard, or it would come to stand for
#: someone else's echo. In overlapped talk the tracker can miss a talker for a second or two.
LEARNING_S = 3.0
#: Added to each mask to give its variance. More would distort less, and separate less.
LEAST_VARIANCE = 0.05


class Acoustics(NamedTuple):
    """What the direction stage knows of the working microphones and of the room."""

    channels: Integers
    positions_m: Floats
    #: Each microphone's complex gain.
    response: Array
    #: Each band's packed covariance.
    background: Floats

    def within(self, working: Flags) -> "Acoustics":
        """Without the channels that are not `working`, unless that leaves none."""
        kept = np.flatnonzero(working[self.channels]) if working[self.channels].any() else [0]
        background = self.background[kept][:, kept]
        return Acoustics(
            self.channels[kept], self.positions_m[kept], self.response[kept], background
        )


class Mixture:
    def __init__(self, frame_samples: int, positions_m: Floats) -> None:
        self.stft = LongStft(frame_samples)
        hertz = self.stft.tiles_hz
        self._echo = ECHO_RATIO * diffuse_coherence(positions_m, hertz)
        self._echo += UNSHARED_RATIO * np.eye(len(positions_m))
        self._bands = np.abs(hertz[:, None] - BANDS_HZ).argmin(axis=1)
        near, main = np.exp(-np.abs(hertz[:, None] - hertz) / NEAR_HZ), hertz / MAIN_BAND_HZ
        pools = np.column_stack([np.where(near > 1e-6, near, 0), 1 / (1 + main**4)])
        self._pools = (pools / pools.sum(axis=0)).astype(np.float32)
        self._tile_mean = np.full(TILE, 1 / TILE, np.float32)

    def priors(self, acoustics: Acoustics, aims: list[Aim]) -> Floats:
        """One for each talker, and then the background's."""
        identity = np.eye(len(acoustics.channels))
        background = acoustics.background.transpose(2, 0, 1)[self._bands] + 1e-9 * identity
        priors = [TALKER_PRIOR_FRAMES * self._talker_prior(acoustics, aim) for aim in aims]
        priors.append(BACKGROUND_PRIOR_FRAMES * (_unit(background) + UNSHARED_RATIO * identity))
        return np.array(priors, np.float32)

    def even_masks(self, frames: int, classes: int) -> Floats:
        return np.full((frames, classes, TILE * self.stft.tiles), 1 / classes, np.float32)

    def fit(
        self,
        spectra: Floats,
        classes: Classes,
        masks: Floats,
        learning: Floats,
        *,
        guide: "Floats | None" = None,
        keep: "Floats | None" = None,
        retiring: int = 0,
    ) -> Floats:
        """One round, from the last round's masks to new ones. See kernels/src/mixture.h."""
        tiles = (masks.reshape(-1, TILE) @ self._tile_mean).reshape(-1, self.stft.tiles)
        pooled = (tiles @ self._pools).reshape(*learning.shape, -1)
        shares = np.sqrt(pooled[..., :-1] * pooled[..., -1:]) + np.float32(LEAST_SHARE)
        keep = np.ones(learning.shape[1], np.float32) if keep is None else keep
        guide = masks if guide is None else guide
        return mixture.fit_mixture(spectra, classes, shares, guide, learning, keep, retiring)

    def talkers(self, spectra: Floats, classes: Classes, masks: Floats) -> Floats:
        """(talkers, samples), as the first working microphone hears each."""
        variances = masks + np.float32(LEAST_VARIANCE)
        return self.stft.samples(mixture.wiener_filter(spectra, classes.covariances, variances))

    def _talker_prior(self, acoustics: Acoustics, aim: Aim) -> Floats:
        cycles = self.stft.tiles_hz[:, None] * leads_s(acoustics.positions_m, *aim)
        wave, gains = np.exp(2j * np.pi * cycles), acoustics.response
        heard = (wave[:, :, None] * wave[:, None].conj() + self._echo) * np.outer(
            gains, gains.conj()
        )
        return _unit(spatial.pack_covariance(heard).transpose(2, 0, 1))


def new_classes(priors: Floats) -> Classes:
    """Classes that have learned nothing yet."""
    covariances = np.repeat(_unit(priors)[..., None], TILE, axis=-1)
    return Classes(priors, np.zeros_like(covariances), covariances)


def _unit(packed: Floats) -> Floats:
    """Scaled to a mean diagonal of 1."""
    return packed * (packed.shape[-1] / np.einsum("...ii->...", packed)[..., None, None])  # type: ignore[no-any-return]
