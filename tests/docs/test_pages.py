import re

import pytest

from tests.docs.manual import FENCED, MANUAL, PAGES, ROOT, name_of
from voxpost.settings.schema import Settings


def anchors(page):
    titles = re.findall(r"^#+ (.*)", FENCED.sub("", page.read_text()), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles}


def links(page):
    for name, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        yield (page.parent / name).resolve() if name else page, anchor


@pytest.mark.parametrize("page", PAGES, ids=name_of)
def test_links_lead_somewhere(page):
    for target, anchor in links(page):
        assert target.exists(), target
        assert not anchor or anchor in anchors(target), f"{target}#{anchor}"


def test_the_readme_leads_to_every_page():
    readme, *pages = MANUAL
    assert {page.resolve() for page in pages} <= {target for target, _ in links(readme)}


def test_the_readmes_figures_are_those_of_the_measurements():
    """Each figure in its tables stands on the page that was last linked to."""
    section = MANUAL[0].read_text().split("## How well it works")[1].split("\n## ")[0]
    _, *parts = re.split(r"\]\((docs/measurements/\w+\.md)\)", section)
    assert parts
    for page, text in zip(parts[::2], parts[1::2], strict=True):
        figures = set(re.findall(r"\| (\d[\d.]*%?)", text))
        assert figures
        assert figures <= set(re.findall(r"\d+(?:\.\d+)?%?", (ROOT / page).read_text())), page


def test_every_setting_is_documented():
    page = (ROOT / "docs/reference/settings.md").read_text()
    sections = Settings().as_dict().items()
    keys = {f"{name}.{key}" for name, keys in sections if isinstance(keys, dict) for key in keys}
    first_cells = " ".join(re.findall(r"^\| (`.*?) \|", page, re.MULTILINE))
    assert set(re.findall(r"`(\w+\.\w+)`", first_cells)) == keys
