"""Train a screening model, cross-validate it by site and speaker, and write its card and plots.

A SOURCE is a manifest with the columns file, speaker, and label or severity (task, site, session,
sex and age are optional), or a folder that holds the folders healthy and disordered. Without one,
the model is trained on voice/svd, voice/svd_tasks and voice/pvqd.

example:
  voxpost-tools train voice clinic/manifest.csv --out clinic.tflite
  voxpost screen vowel.wav --speech reading.wav --model clinic.tflite
"""

from argparse import ArgumentParser, Namespace
from pathlib import Path
from tempfile import TemporaryDirectory

from voxpost.inference.model import Model
from voxpost.voice import classifier
from voxpost.voice.protocol import SPEECH
from voxpost.voice.screening import MEASURES
from voxpost_tools import export
from voxpost_tools.commands import _shared as shared
from voxpost_tools.commands import _voice
from voxpost_tools.commands._cards import Card
from voxpost_tools.simulation import folders
from voxpost_tools.simulation.sources import NOISE_CORPORA
from voxpost_tools.tables import markdown_table
from voxpost_tools.voice import evaluation, fitting, plots, ranges, speakers, whisper
from voxpost_tools.voice.conditions import training_surroundings
from voxpost_tools.voice.dataset import Voice, corpus_voices, load_voices
from voxpost_tools.voice.examples import USABLE, make_examples
from voxpost_tools.voice.held_sounds import Material, everyday_noises

NO_SEVERITY = (
    f"The model will give no severity: that needs {fitting.FEWEST_RATED} rated speakers with a "
    "vowel and speech, even when two sites or two fifths of the speakers are left out."
)
METHOD = (
    "Each fold's model is fitted, calibrated and given its thresholds without the speakers that it "
    "is tested on. Sites are left out whole, but for one that has most of the speakers, which is "
    "split by speaker. The test goes through the exported model, the finders and the gate. Each "
    "speaker counts once, and brackets hold 95% intervals. AUC and r leave rejections out. "
    '"Moderate" is a mean GRBAS grade of 1.5 or more.'
)


def add_arguments(parser: ArgumentParser) -> None:
    option = parser.add_argument
    option("sources", nargs="*", type=Path, metavar="SOURCE")
    _voice.add_surroundings_options(parser)
    option("--checkpoints", type=Path, metavar="FOLDER", help="keep the examples, to resume from")
    about = f"cut the speech encoder anew from this folder, or from {whisper.REPOSITORY} on the hub"
    option("--whisper", type=Path, nargs="?", const=True, metavar="FOLDER", help=about)
    _voice.add_test_options(parser, "default: beside the model")
    shared.add_training_options(parser)


@shared.job()
def run(args: Namespace) -> None:
    shared.check_output(plot := args.plot or args.out.with_suffix(".png"), args)
    voices = load_voices(*args.sources) if args.sources else corpus_voices(args.data)
    speakers.check_enough(voices)
    print(speakers.summary(voices), flush=True)
    if not (ratings := fitting.learnable_ratings(voices)):
        print(NO_SEVERITY, flush=True)
    bench = _voice.bench(args)
    surroundings = training_surroundings(bench.data, args.rooms, args.microphones)
    # The readers talk over each other, so that only the overlap tells that a second one is there.
    readings = [voice.path for voice in voices if voice.task == SPEECH]
    material = Material((), (), readings, everyday_noises(args), surroundings)
    with TemporaryDirectory(prefix=".voxpost-", dir=args.out.parent) as folder:
        (encoder := Path(folder, classifier.ENCODER_NAME)).write_bytes(_encoder(args.whisper))
        examples = make_examples(voices, material, encoder, args.checkpoints)
        healthy = ranges.healthy_ranges(voices, surroundings)
        screened = list(evaluation.cross_validate(voices, examples, encoder, healthy, bench))
        fitted = fitting.fit(voices, examples, ratings)
        fitted.save(args.out, encoder, healthy, overwrite=args.force)
    plots.draw_outcomes(screened, plot, overwrite=args.force)
    scores, words = f"{METHOD}\n\n{_voice.scores(screened, args)}", ["voice", *args.typed.sources]
    options = ("rooms", "microphones", "noise", "whisper", "avqi", "plot")
    _card(args, voices, fitted, healthy).write(args, scores, words, *options)
    print(f"wrote {plot}")


def _encoder(source: Path | bool | None) -> bytes:
    """By default the shipped model's, so that training downloads nothing."""
    if not source:
        return Model(classifier.shipped_path()).attachment(classifier.ENCODER_NAME)
    weights = whisper.load_weights(source if isinstance(source, Path) else None)
    return export.model_content(whisper.encoder_flatbuffer(weights), "speech encoder")


def _card(
    args: Namespace, voices: list[Voice], fitted: fitting.Fitted, healthy: ranges.Ranges
) -> Card:
    typical, refer = fitted.thresholds
    rows = [[f"`{m}`", *("{} to {}".format(*of[m]) for of in healthy.values())] for m in MEASURES]
    hears_speech, ratings = SPEECH in fitted.heads, ", ".join(list(fitted.fusions)[1:])
    credited = {
        **dict.fromkeys(("voice/svd", "voice/pvqd"), not args.sources),
        **dict.fromkeys(NOISE_CORPORA, shared.corpora_if_present(args)),
        "air": args.rooms and not args.sources,
        "micirp": args.microphones and not args.sources,
        **dict.fromkeys(folders.credited(args.noise), hears_speech),
        "whisper": hears_speech,
    }
    return Card(
        "Screening model",
        f"The probability of a voice disorder, at equal priors, from a held /a/"
        f"{', from read speech, or from both' * hears_speech}: `typical` under {typical} and "
        f"`refer` from {refer}. It screens; it does not diagnose."
        + f" With speech it also gives these CAPE-V ratings: {ratings}."
        * bool(ratings)
        + "\n\nThe file carries all that its features depend on, its thresholds, and these healthy "
        "ranges (5th to 95th percentile, near the microphone):\n\n"
        + markdown_table(["", *healthy], rows),
        f"{speakers.summary(voices)}, each in {len(USABLE)} variants through rooms, noises, "
        "microphones, beams and codecs. The labels and ratings are the data's own.",
        [name for name, is_used in credited.items() if is_used],
    )
