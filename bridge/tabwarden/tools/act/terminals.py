"""What a terminal wrote in answer to input, which the page's elements may not show."""

from os.path import commonprefix

from tabwarden.page.element import Element, Flag
from tabwarden.page.verdict import ReadBack
from tabwarden.protocol.commands import Settle
from tabwarden.text import fence, squeeze
from tabwarden.tools.act.driver import InputDriver
from tabwarden.tools.editors import text_in

_SHOWN = 2000
_LOOKS = 4
_ANCHOR = 5
_SILENT = "The terminal shows nothing new. It may be busy, or not echo, as at a password prompt."


def new_lines(before: str, after: str) -> str:
    """From the first line that changed, also where old lines have left the scrollback."""
    same = commonprefix([before, after])  # noqa: RUF071
    start = same.rfind("\n") + 1
    finished = before.split("\n")[:-1]
    if finished and start <= before.rfind("\n"):
        anchor = "\n".join(finished[-_ANCHOR:]) + "\n"
        if (place := after.rfind(anchor)) >= 0:
            start = place + len(anchor)
    return after[start:]


async def terminal_output(
    driver: InputDriver, terminal: Element, before: str, echo: str = ""
) -> ReadBack | None:
    """`echo` is what was typed. Output that lacks it may be some program's own."""
    observation, view = driver.observation, driver.view
    line = squeeze(echo.strip().partition("\n")[0].partition("\t")[0])
    after = before
    for look in range(_LOOKS):
        if observation.interrupted or observation.settled.committed or terminal.id not in view.page.elements:
            return None
        earlier, after = after, (await text_in(view, terminal)).text
        is_answered = after != before and not (echo.endswith("\n") and squeeze(after).endswith(line))
        if (is_answered and after == earlier) or (look and after == before) or terminal.flags & Flag.SECRET:
            break
        await observation.absorb(view.mirror.send(Settle(grace=not is_answered)))
    if after == before:
        return ReadBack("unverifiable", _SILENT)
    output = new_lines(before, after)
    cut = " The start is left out: read it for all." if len(output) > _SHOWN else ""
    remark = f"The terminal now ends with this.{cut}\n{fence(output[-_SHOWN:])}"
    return ReadBack("confirmed" if line in squeeze(output) else "unverifiable", remark)
