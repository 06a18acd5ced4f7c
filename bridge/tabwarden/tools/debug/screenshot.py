"""A picture of the viewport, with what an agent needs to act on a point in it."""

from tabwarden.calls.call import ToolContext
from tabwarden.calls.pictures import Picture, take_picture
from tabwarden.calls.plans import Outcome, PreparedCall
from tabwarden.calls.view import View
from tabwarden.reply import Image, Reply
from tabwarden.text import count, quote
from tabwarden.tools.debug.arguments import DebugArguments
from tabwarden.tools.filtering import veil_notice


def _how_to_aim(picture: Picture) -> str:
    advice = f"Scale {picture.scale:.4g}: for act's x and y, "
    if picture.left or picture.top:
        return f"{advice}divide its pixels by that, then add {picture.left:.0f} and {picture.top:.0f}."
    return advice + ("use its pixels as they are." if picture.scale == 1 else "divide its pixels by that.")


async def plan_screenshot(call: ToolContext, arguments: DebugArguments) -> PreparedCall:
    async def capture(view: View) -> Outcome:
        mime_type = f"image/{arguments.format}"
        picture = await take_picture(view, mime_type=mime_type, quality=arguments.quality)
        size = f"{picture.width}x{picture.height}"
        lines = [f"The viewport of {quote(view.page.url, 200)}, {size} pixels.", _how_to_aim(picture)]
        if picture.blanked:
            lines.append(f"Greyed out: {count(picture.blanked, 'area')} with a secret or an unopened frame.")
        image = Image(data=picture.data, mime_type=mime_type, width=picture.width, height=picture.height)
        text = "\n".join([*lines, *veil_notice(view)])
        return Outcome(Reply(text=text, image=image, value={"scale": picture.scale}), size)

    return await call.plan_reading(arguments, "screenshot", "the page", capture)
