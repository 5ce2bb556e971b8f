"""A check as JUnit XML, which CI systems show as test results."""

from collections.abc import Sequence
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from dl_split.core.codes import Severity
from dl_split.core.findings import Finding
from dl_split.core.phrases import printable

_MOST_CASES = 5000
_MOST_PATHS = 50


def to_junit(target: str, findings: Sequence[Finding], failing: Sequence[Severity]) -> str:
    """One test case for each finding. Those that do not fail the check are shown as skipped."""
    shown = findings[:_MOST_CASES]
    failures = sum(found.severity in failing for found in shown)
    counts = {"tests": len(shown) + 1, "failures": failures, "errors": 0, "skipped": len(shown) - failures}
    totals = {name: str(number) for name, number in counts.items()}
    suites = Element("testsuites", totals)
    suite = SubElement(suites, "testsuite", totals, name=printable(f"dl-split check {target}"))
    SubElement(suite, "testcase", classname="dl-split", name=f"checked, with {len(findings)} findings")
    for number, found in enumerate(shown, 1):
        case = SubElement(suite, "testcase", classname=f"dl-split.{found.code}", name=f"{found.code} {number}")
        outcome = SubElement(
            case, "failure" if found.severity in failing else "skipped", message=printable(found.message)
        )
        outcome.text = "\n".join(map(printable, (found.message, found.remedy, *found.paths[:_MOST_PATHS])))
    indent(suites)
    body: bytes = tostring(suites, encoding="us-ascii")
    return '<?xml version="1.0" encoding="UTF-8"?>\n' + body.decode()
