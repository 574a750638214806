"""The five papers' studies, repeated on open data. They ship no model."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from voxpost_tools.tables import markdown_table


class Findings(NamedTuple):
    """`report` is paragraphs and tables, in Markdown. `figure` is matplotlib's."""

    report: Sequence[str]
    figure: Any


def claims_table(claims: Iterable[tuple[str, str]]) -> str:
    return markdown_table(("the paper's claim", "measured"), claims)
