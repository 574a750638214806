"""What phones, browsers and clinical recorders save, read through FFmpeg's libraries (PyAV).

Loading them takes longer than screening a vowel, so import this module only for such a file.
"""

import os
from collections.abc import Iterator
from contextlib import ExitStack
from itertools import chain
from typing import Any

import av
import numpy as np

from voxpost.audio.decoders import TRAILER_BYTES, DecodingError, UnknownFormatError, cut_short
from voxpost.base.arrays import Floats

#: Each holds its own sound. FFmpeg also knows playlists and scripts, which name other sources.
DEMUXERS = (
    "aac", "ac3", "aiff", "amr", "asf", "avi", "caf", "flac", "matroska", "mov", "mp3", "mpegts",
    "nistsphere", "nsp", "ogg", "wav", "wv",
)  # fmt: skip
#: No picture is decoded, whether it is video or cover art.
DECODERS = (
    "aac", "aac_latm", "ac3", "adpcm_ima_qt", "adpcm_ima_wav", "adpcm_ms", "alac", "amrnb", "amrwb",
    "eac3", "flac", "libopencore_amrnb", "libopencore_amrwb", "libopus", "mp1float", "mp2",
    "mp2float", "mp3float", "opus", "pcm_alaw", "pcm_f32be", "pcm_f32le", "pcm_mulaw", "pcm_s16be",
    "pcm_s16le", "pcm_s24be", "pcm_s24le", "pcm_s32be", "pcm_s32le", "pcm_s8", "pcm_u8", "shorten",
    "speex", "vorbis", "wavpack", "wmalossless", "wmapro", "wmav1", "wmav2", "wmavoice",
)  # fmt: skip
OPTIONS = {
    "format_whitelist": ",".join(DEMUXERS),
    "codec_whitelist": ",".join(DECODERS),
    "protocol_whitelist": "none",
}
#: PyAV 18, the last for 32-bit ARM, refuses a file whose tags are not UTF-8 unless told otherwise.
LENIENT_TAGS: dict[str, Any] = {"metadata_errors": "ignore"} if av.__version__[:3] == "18." else {}
LOSSLESS_CODECS = ("pcm_", "alac", "flac", "shorten", "wavpack", "wmalossless")
#: By FFmpeg's sample format. It widens 24 bits to 32.
PCM_SUBTYPES = {"u8": "PCM_U8", "s16": "PCM_16", "s32": "PCM_24", "flt": "FLOAT"}
SUBTYPES = {"mp3": "MPEG_LAYER_III", "mp2": "MPEG_LAYER_II", "aac_latm": "AAC"}
#: These have no count of their samples, only FFmpeg's guess from the first few frames.
UNCOUNTED_FORMATS = ("AAC", "AMR", "MP3", "MPEGTS")
LENGTH_TOLERANCE_S = 0.25  # a header may count the coder's delay and padding


class ContainerDecoder:
    """One sound track of an open file. It closes the descriptor, on failure too.

    FFmpeg is given the descriptor and no name, so it has nothing to take for a URL.
    """

    def __init__(self, descriptor: int) -> None:
        with ExitStack() as stack:
            self._file = stack.enter_context(os.fdopen(descriptor, "rb"))
            self._container = stack.enter_context(_open(self._file))
            self.format: str = self._container.format.name.partition(",")[0].upper()
            self._tracks = _sound_tracks(self._container)
            tags = {**self._container.metadata, **self._tracks[0].metadata}
            self.comment = " ".join(tags.values())  # each container has its own name for it
            self._start()
            self.close = stack.pop_all().close

    def _start(self) -> None:
        """Only a decoded frame tells the true rate and channels: HE-AAC's header halves them."""
        self._is_cut, self._first_byte = False, 0
        frames = self._decode()
        if not (first := next(frames, None)):
            raise DecodingError("has no sound in its sound track")
        self._frames, frame = chain([first], frames), first[0]
        self.rate: int = frame.sample_rate
        self.channels: int = frame.layout.nb_channels
        self.subtype = _subtype(self._tracks[0].codec_context.codec.canonical_name, frame)
        self.frames = self._promised_frames()

    def blocks(self, block_frames: int) -> Iterator[Floats]:
        # An NSP file may go on with notes or another channel, which FFmpeg would play.
        left = self.frames if self.format == "NSP" else None
        for frame in self._gathered(block_frames):
            block = np.frombuffer(frame.planes[0], np.float32, frame.samples * self.channels)
            block = block.reshape(-1, self.channels)[:left].copy()
            if left is not None:
                left -= len(block)
            if len(block):
                yield block

    def packets(self) -> Iterator[tuple[Floats, int]]:
        """In place of `blocks`: each packet's (channels, samples), and the bytes that coded it."""
        converter = av.AudioResampler("flt")
        for frame, size_bytes in self._steady_frames():
            is_ready = frame.format.name == "fltp" and self.channels <= 2
            for ready in [frame] if is_ready else converter.resample(frame):
                samples: Any = ready.to_ndarray()
                yield samples if is_ready else samples.reshape(-1, self.channels).T, size_bytes

    def caveat(self, frames_read: int) -> str | None:
        if self._is_cut or frames_read < (self.frames or 0) - LENGTH_TOLERANCE_S * self.rate:
            return cut_short(frames_read / self.rate)
        if len(self._tracks) > 1:
            return f"has {len(self._tracks)} sound tracks; the one that a player plays was used"
        return None

    def _gathered(self, block_frames: int) -> Iterator[Any]:
        converter = av.AudioResampler("flt", frame_size=block_frames)
        try:
            for frame, _ in self._steady_frames():
                yield from converter.resample(frame)
            yield from converter.resample(None)
        except (av.FFmpegError, ValueError) as error:
            raise DecodingError(f"is damaged ({error})") from error

    def _steady_frames(self) -> Iterator[tuple[Any, int]]:
        for frame, size_bytes in self._frames:
            if (frame.sample_rate, frame.layout.nb_channels) != (self.rate, self.channels):
                raise DecodingError("changes its sample rate or its channels part way")
            frame.pts = None
            yield frame, size_bytes

    def _decode(self) -> Iterator[tuple[Any, int]]:
        """A bad last packet is where the file was cut. One with sound after it is damage."""
        self._tracks[0].codec_context.thread_count = 1
        for packet in self._demux():
            if self._is_cut and packet.size:
                raise DecodingError("is damaged: some of its sound cannot be decoded")
            self._first_byte = self._first_byte or packet.pos or 0
            try:
                frames = packet.decode()
            except av.FFmpegError:
                self._is_cut, frames = True, []
            yield from ((frame, packet.size // len(frames)) for frame in frames)

    def _demux(self) -> Iterator[Any]:
        """A fault in the last few bytes is a cut inside a packet's header."""
        read_bytes = 0
        try:
            for packet in self._container.demux(self._tracks[0]):
                read_bytes = max(read_bytes, (packet.pos or 0) + packet.size)
                yield packet
        except (av.FFmpegError, OSError, IndexError) as error:  # the last: a track from nowhere
            if os.fstat(self._file.fileno()).st_size - read_bytes > TRAILER_BYTES:
                raise DecodingError(f"is cut short or damaged ({_why(error)})") from error
            self._is_cut = True

    def _promised_frames(self) -> int | None:
        track = self._tracks[0]
        if self.format == "NSP":  # the length of a chunk stands just before it
            size = os.pread(self._file.fileno(), 4, max(self._first_byte - 4, 0))
            return int.from_bytes(size, "little") // (2 * self.channels)
        if self.format in UNCOUNTED_FORMATS:
            return None
        if track.duration:
            return max(round(float(track.duration * track.time_base) * self.rate), 0)
        # Beside a video, the whole may outlast the sound. A browser writes no length at all.
        if self._container.duration and len(self._container.streams) == 1:
            return max(round(int(self._container.duration) / av.time_base * self.rate), 0)
        return None


def _open(file: Any) -> Any:
    file.seek(0)
    try:
        return av.open(file, "r", container_options=OPTIONS, **LENIENT_TAGS)
    except (av.FFmpegError, OSError) as error:
        if os.pread(file.fileno(), 4, 4) == b"ftyp":
            fault = "its index is missing, as when a recording or a copy is interrupted"
            raise DecodingError(f"is cut short or damaged: {fault}") from error
        raise UnknownFormatError(_why(error)) from error


def _sound_tracks(container: Any) -> list[Any]:
    """Those that can be decoded, with the default first. A phone may add a spatial one."""
    if not container.streams.audio:
        raise DecodingError("has no sound track")
    coded = [track for track in container.streams.audio if track.codec_context]
    if not (tracks := [track for track in coded if track.codec_context.name in DECODERS]):
        name = coded[0].codec_context.name if coded else "unknown"
        raise DecodingError(f"its sound is in a coding that is not read here ({name})")
    return sorted(tracks, key=lambda track: not track.disposition & av.stream.Disposition.default)


def _subtype(codec: str, frame: Any) -> str:
    if codec.startswith(LOSSLESS_CODECS):
        return PCM_SUBTYPES.get(frame.format.packed.name, "FLOAT")
    return SUBTYPES.get(codec, codec.upper())


def _why(error: Exception) -> str:
    return str(getattr(error, "strerror", None) or error)
