"""A replay's progress as lines of text, and as JUnit XML."""

import re
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from tabwarden.replay.progress import Divergence, ReplayProgress, StepReport
from tabwarden.text import count, inert

_MARKS = {"passed": "ok", "diverged": "FAILED", "accepted": "accepted", "skipped": "skipped"}
_NOT_XML = re.compile("[\ufffe\uffff]")


def divergence_lines(divergence: Divergence) -> list[str]:
    lines = [divergence.problem]
    for label, side in (("expected:", divergence.expected), ("found:", divergence.found)):
        lines += [f"{'' if place else label:10}{line}" for place, line in enumerate(side)]
    return [inert(line) for line in lines]


def step_lines(report: StepReport, total: int) -> list[str]:
    """Nothing for a step that has not ended."""
    if report.outcome not in _MARKS:
        return []
    place = f"{report.index + 1:{len(str(total))}}/{total}"
    details = report.remark or f"{report.seconds:.1f} s"
    lines = divergence_lines(report.divergence) if report.divergence else []
    return [
        f"{place} {_MARKS[report.outcome]:8} {report.summary} ({details})",
        *(f"    {line}" for line in lines),
    ]


def last_line(progress: ReplayProgress) -> str:
    total, outcomes = len(progress.steps), [report.outcome for report in progress.steps]
    tally = ", ".join(f"{outcomes.count(o)} {o}" for o in ("passed", "accepted", "skipped") if o in outcomes)
    if progress.state == "passed":
        return f"Replayed {count(total, 'step')}: {tally}."
    report = progress.steps[min(progress.position, total - 1)]
    in_file = f" (step {report.number} in the file)" if report.number != report.index + 1 else ""
    ending = "Diverged" if report.divergence else "Stopped"
    return f"{ending} at step {report.index + 1} of {total}{in_file}. Before it: {tally or 'none'}."


def junit(progress: ReplayProgress) -> str:
    """One case for each step. Those after a divergence are skipped."""
    title = _NOT_XML.sub("", inert(progress.title))
    suite = Element("testsuite", name=title)
    for report in progress.steps:
        name = _NOT_XML.sub("", f"{report.index + 1}. {report.summary}")
        case = SubElement(suite, "testcase", classname=title, name=name, time=f"{report.seconds:.3f}")
        if report.outcome == "diverged" and report.divergence:
            lines = [_NOT_XML.sub("", line) for line in divergence_lines(report.divergence)]
            SubElement(case, "failure", message=lines[0], type="divergence").text = "\n".join(lines)
        elif progress.state == "stopped" and report.index == progress.position:
            SubElement(case, "error", message="The replay was stopped.", type="stopped")
        elif report.outcome not in ("passed", "accepted"):
            why = "the operator skipped it" if report.outcome == "skipped" else "the replay ended before it"
            SubElement(case, "skipped", message=report.remark or why)
    totals = {
        "tests": str(len(suite)),
        "failures": str(len(suite.findall("*/failure"))),
        "errors": str(len(suite.findall("*/error"))),
        "skipped": str(len(suite.findall("*/skipped"))),
        "time": f"{sum(report.seconds for report in progress.steps):.3f}",
    }
    suite.attrib |= totals
    root = Element("testsuites", totals)
    root.append(suite)
    indent(root)
    return f'<?xml version="1.0" encoding="utf-8"?>\n{tostring(root, encoding="unicode")}\n'
