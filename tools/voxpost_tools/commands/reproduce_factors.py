"""Sweep the four factors that shape a dictionary, for faces and for speech.

example:
  voxpost-tools reproduce factors --figure factors.png
"""

from functools import partial

from voxpost_tools.commands import _shared as shared
from voxpost_tools.studies import factors

add_arguments = partial(shared.add_study_options, figure="factors.png")
run = shared.study_command(lambda args: factors.study(args.data, args.scale))
