"""A model's card: what a reader needs to trust the model or to rebuild it."""

import shlex
from argparse import Namespace
from collections.abc import Sequence
from typing import NamedTuple

from voxpost.base.outputs import new_file
from voxpost_tools.commands._shared import flag
from voxpost_tools.corpus import CREDITS


class Card(NamedTuple):
    """The text is Markdown. `corpora` are credited."""

    title: str
    description: str
    data: str
    corpora: Sequence[str]

    def write(self, args: Namespace, scores: str, words: Sequence[object], *options: str) -> None:
        """Beside the model. The command is `train WORDS`, with those `options` that are set."""
        for name in (*options, "out"):
            value = getattr(args.typed, name)
            if value is not None and value is not False and value != []:
                values = value if isinstance(value, list) else [value] * (value is not True)
                words = [*words, flag(name), *values]
        command = shlex.join(["voxpost-tools", "train", *map(str, words), "--force"])
        credit_lines = "".join(f"\n- {CREDITS[name]}" for name in self.corpora)
        text = (
            f"# {self.title}\n\n{self.description}\n\n## Data\n\n{self.data}\n{credit_lines}\n\n"
            f"## Rebuild\n\n```sh\n{command}\n```\n\n## Scores\n\n{scores}\n"
        )
        with new_file(path := args.out.with_suffix(".md"), overwrite=args.force) as draft:
            draft.write_text(text, encoding="utf-8")
        print(f"{scores}\n\nwrote {args.out} and {path}")
