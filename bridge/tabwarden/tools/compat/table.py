"""Every alias, by name."""

from tabwarden.tools.compat import aliases, variants
from tabwarden.tools.compat.aliases import Alias

ALIASES: dict[str, type[Alias]] = {
    "websense_guide": aliases.GuideAlias,
    "navigate": aliases.NavigateAlias,
    "page_snapshot": aliases.PageSnapshotAlias,
    "explore_page": aliases.ExplorePageAlias,
    "click": aliases.ClickAlias,
    "trusted_click": aliases.TrustedClickAlias,
    "trusted_key": aliases.TrustedKeyAlias,
    "press_key": aliases.PressKeyAlias,
    "type_text": aliases.TypeTextAlias,
    "form": aliases.FormAlias,
    "reveal": variants.RevealAlias,
    "scroll": variants.ScrollAlias,
    "dialog": aliases.DialogAlias,
    "status": aliases.StatusAlias,
    "evaluate": aliases.EvaluateAlias,
    "main_world": aliases.MainWorldAlias,
    "ax": variants.AxAlias,
    "screenshot": aliases.ScreenshotAlias,
    "session": aliases.SessionAlias,
    "network_log": aliases.NetworkLogAlias,
    "console_log": aliases.ConsoleLogAlias,
    "cookies": aliases.CookiesAlias,
    "clipboard": aliases.ClipboardAlias,
    "inspect": variants.InspectAlias,
    "respawn_offscreen": aliases.RespawnAlias,
    "extension_reload": aliases.ExtensionReloadAlias,
    "real_activate_tab": variants.RealActivateTabAlias,
    "real_click": variants.RealClickAlias,
    "real_paste": variants.RealPasteAlias,
}
