"""Every alias, by name."""

from tabwarden.tools.compat import acting, aiming, inspecting, looking
from tabwarden.tools.compat.alias import Alias

ALIASES: dict[str, type[Alias]] = {
    "websense_guide": looking.Guide,
    "navigate": looking.Navigate,
    "page_snapshot": looking.PageSnapshot,
    "explore_page": looking.ExplorePage,
    "click": acting.Click,
    "trusted_click": acting.TrustedClick,
    "trusted_key": acting.TrustedKey,
    "press_key": acting.PressKey,
    "type_text": acting.TypeText,
    "form": acting.Form,
    "reveal": inspecting.Reveal,
    "scroll": aiming.Scroll,
    "dialog": acting.Dialog,
    "status": looking.Status,
    "evaluate": looking.Evaluate,
    "main_world": looking.MainWorld,
    "ax": aiming.Ax,
    "screenshot": looking.Screenshot,
    "session": looking.Session,
    "network_log": looking.NetworkLog,
    "console_log": looking.ConsoleLog,
    "cookies": looking.Cookies,
    "clipboard": looking.Clipboard,
    "inspect": inspecting.Inspect,
    "respawn_offscreen": looking.Respawn,
    "extension_reload": looking.ExtensionReload,
    "real_activate_tab": aiming.RealActivateTab,
    "real_click": aiming.RealClick,
    "real_paste": aiming.RealPaste,
}
