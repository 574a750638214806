"""Test the transferable dictionary across speakers, emotions, corpora and voice disorders.

example:
  voxpost-tools reproduce transfer --figure transfer.png
"""

from functools import partial

from voxpost_tools.commands import _shared as shared
from voxpost_tools.studies import transfer

add_arguments = partial(shared.add_study_options, figure="transfer.png")
run = shared.study_command(lambda args: transfer.study(args.data, args.scale))
