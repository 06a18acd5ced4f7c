"""A picture of the selected tab, with the target outlined. It is taken only while this pane is on show."""

import asyncio
from functools import partial
from typing import TYPE_CHECKING

from tabwarden.console_models import TabPicture
from tabwarden.errors import TabwardenError
from tabwarden_console.tui.context import ScreenContext
from tabwarden_console.tui.escapes import Overlay, terminal_has_graphics
from tabwarden_console.tui.panes.pane import Pane

# Pillow is imported with the first picture, so that the console starts sooner.
if TYPE_CHECKING:
    from PIL import Image

    from tabwarden.client.console import ConsoleClient

_CALM_SECONDS = 0.15
"""A cursor that is still moving asks for no picture."""


class ViewPane(Pane[None]):
    label = "View"

    def __init__(self, ctx: ScreenContext) -> None:
        super().__init__(ctx)
        self._wanted: object = None
        self._taken: tuple[int, str | None, TabPicture, Image.Image] | None = None
        self._failure: str | None = None
        self._asked_for: int | None = None
        """The tab of which the operator asked for a picture while it was theirs."""
        self._magnified = False
        self.overlay: Overlay | None = None

    def draw(self) -> None:
        self.overlay = None
        view, tab, controls = self.view, self.view.tab, self.ctx.controls
        if not controls:
            self.show_empty("Pictures are not recorded.")
            return
        if view.past:
            self.show_empty("Pictures are not recorded. ", self.key("go_live"), " returns to live.")
            return
        if not tab or not tab.holder or not self.ctx.can_act:
            self.show_empty(
                "A tab is pictured once it is open. ", self.key("open_tab"), " in Tabs opens one."
            )
            return
        element = view.picked_element or view.target
        ref = f"e{element}" if view.page and element in view.page.elements else None
        privacy = self._privacy(tab.id)
        if privacy and self._asked_for != tab.id:
            self._wanted = self._asked_for = None
            self.show_empty(
                f"No picture is taken {privacy}.\n\n", self.key("retake"), " takes one, for you alone."
            )
            return
        wanted = tab.id, ref, tab.url, tab.loading, view.last_finished and view.last_finished.id, privacy
        if wanted != self._wanted and not (privacy and self._wanted):
            self._wanted = wanted
            self.ctx.start("picture", partial(self._take, controls, tab.id, ref, asked=bool(privacy)))
        if not privacy:
            self._asked_for = None
        if self._failure:
            self.show_empty(f"{self._failure}\n\n", self.key("retake"), " tries again.")
        elif self._taken and self._taken[0] == tab.id:
            self._show(*self._taken[1:])
        else:
            self.show_empty("Taking a picture…")

    def _privacy(self, tab_id: int) -> str | None:
        """Why the tab is the person's own for now: they may be typing a password into it."""
        if self.view.state.paused:
            return "while agents are paused"
        asking = any(card.kind == "question" and card.tab_id == tab_id for card in self.view.cards)
        return "while a question has this tab" if asking else None

    def _show(self, ref: str | None, shot: TabPicture, image: "Image.Image") -> None:
        from tabwarden_console.tui.panes.picture import Framing

        self.status = "" if not ref else f"{ref} outlined" if shot.box else f"{ref} is out of view"
        console, area = self.app.console, self.content_region
        colour = console.get_style("bad").color
        has_colour = not self.app.no_color and console.color_system in ("truecolor", "256")
        outline = colour.get_truecolor() if colour and has_colour else None
        # About where a page's text can be read.
        scale = (8 if terminal_has_graphics() else 2) if self._magnified else None
        framing = Framing(shot, max(1, area.width - 1), max(1, area.height), scale)
        self.show_sheet((framing, outline), lambda width: framing.as_characters(image, outline))
        # The characters stay underneath, for while a box is open over the pane.
        if outline and self.screen.is_active and terminal_has_graphics():
            cells = framing.cells.translate(area.offset)
            self.overlay = Overlay((framing, outline), cells, partial(framing.as_pixels, image, outline))

    async def _take(self, controls: "ConsoleClient", tab_id: int, ref: str | None, *, asked: bool) -> None:
        from tabwarden_console.tui.panes.picture import decode

        await asyncio.sleep(_CALM_SECONDS)
        if self._privacy(tab_id) and not asked:
            self._wanted = None
            return
        try:
            shot = await controls.picture(tab_id, ref)
            self._taken, self._failure = (tab_id, ref, shot, decode(shot)), None
        except TabwardenError as error:
            self._failure = str(error)
        self.ctx.redraw()

    def do_magnify(self) -> None:
        self._magnified = not self._magnified

    def do_retake(self) -> None:
        self._wanted = self._failure = None
        self._asked_for = self.view.tab.id if self.view.tab else None
