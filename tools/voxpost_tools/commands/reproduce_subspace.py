"""Test subspace learning against K-SVD on vowels, words, textures and denoising.

example:
  voxpost-tools reproduce subspace --figure subspace.png
"""

from functools import partial

from voxpost_tools.commands import _shared as shared
from voxpost_tools.studies import subspace

add_arguments = partial(shared.add_study_options, figure="subspace.png")
run = shared.study_command(lambda args: subspace.study(args.data, args.scale))
