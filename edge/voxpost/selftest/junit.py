"""Checks as JUnit XML, for a CI server or a fleet's dashboard."""

from collections import Counter
from pathlib import Path
from xml.etree import ElementTree

from voxpost.base.outputs import new_file
from voxpost.doctor.checks import Check

SUITE = "voxpost.selftest"


def write_junit(path: Path, checks: list[Check], seconds: float, *, overwrite: bool) -> None:
    count = Counter(check.outcome for check in checks)
    totals = {
        "tests": len(checks),
        "failures": count["fail"],
        "errors": 0,
        "skipped": count["skip"],
    }
    root = ElementTree.Element("testsuites")
    attributes = {key: str(value) for key, value in totals.items()}
    suite = ElementTree.SubElement(root, "testsuite", attributes, name=SUITE, time=f"{seconds:.2f}")
    suite.extend(map(_case, checks))
    ElementTree.indent(root)
    with new_file(path, overwrite=overwrite) as draft:
        ElementTree.ElementTree(root).write(draft, "utf-8", xml_declaration=True)


def _case(check: Check) -> ElementTree.Element:
    case = ElementTree.Element("testcase", classname=SUITE, name=_legal(check.name))
    detail = _legal(check.detail)
    if check.outcome == "fail":
        ElementTree.SubElement(
            case, "failure", type=str(check.fault), message=detail
        ).text = check.fix
    elif check.outcome == "skip":
        ElementTree.SubElement(case, "skipped", message=detail)
    else:
        ElementTree.SubElement(case, "system-out").text = detail
    return case


def _legal(text: str) -> str:
    """XML has no way to write a control character, which a file's name may hold."""
    return "".join(character if character.isprintable() else "?" for character in text)
