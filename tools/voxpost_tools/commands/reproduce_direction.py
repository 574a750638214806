"""Repeat the study of Guo, Liu and Gu, and print each claim beside what was measured.

A ResNet for each sector of a line of 8 microphones meets MUSIC, an MLP and least-squares TDOA,
over the number of sectors, SNR, frame weighting and the array's imperfection. The default scale
takes minutes on one core; the paper's would take days.

example:
  voxpost-tools reproduce direction --figure study.png
"""

from voxpost_tools.commands import _shared as shared
from voxpost_tools.studies.direction.report import study

add_arguments = shared.add_study_options
run = shared.study_command(lambda args: study(args.data, args.scale))
