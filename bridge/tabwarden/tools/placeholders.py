"""`{{secret:NAME}}` in typed text: where it may be used, and what it stands for."""

import asyncio

from tabwarden.calls.tool import ToolContext
from tabwarden.errors import Refused, TabwardenError
from tabwarden.policy.access_requests import AccessRequest
from tabwarden.policy.authority import Authority, Forbidden
from tabwarden.policy.patterns import site_matches
from tabwarden.secrets import store
from tabwarden.secrets.vault import PLACEHOLDER
from tabwarden.text import quote

_KEYRING_SECONDS = 40
_BY_POLICY = Authority("secret_sites")


def check_site(call: ToolContext, text: str, address: str) -> None:
    """Raises unless every secret that the text names is bound to the site of `address`."""
    site = AccessRequest("input", address).site
    declared = call.permissions.policy.secret
    here = [name for name, bound in declared.items() if any(site_matches(p, site) for p in bound.sites)]
    for name in PLACEHOLDER.findall(text):
        if name in declared and name not in here:
            raise Forbidden(
                f"The secret {name} may be typed only on {', '.join(declared[name].sites)}, and this field "
                f"is on {site or 'no site'}. Do not try another way.",
                _BY_POLICY,
            )
        if name not in declared and name not in call.agent.secrets:
            raise Forbidden(
                f"No secret {quote(name)} is bound to a site. The operator can add [secret.NAME] with its "
                f"`sites` to policy.toml. Secrets for this site: {', '.join(here) or 'none'}.",
                _BY_POLICY,
            )


async def look_up(name: str) -> str:
    fix = f"The operator can run `tabwarden secret set {name}`."
    try:
        async with asyncio.timeout(_KEYRING_SECONDS):
            value = await asyncio.to_thread(store.read, name)
    except TimeoutError:
        raise Refused(
            "unavailable", "The system keyring does not answer. The operator can unlock it."
        ) from None
    except TabwardenError as error:
        raise Refused("unavailable", f"The secret {name} has no value. {error}") from None
    if not value:
        variable = store.variable_for(name)
        raise Refused("unavailable", f"The secret {name} has no value: {variable} is not set. {fix}")
    return value


async def stored_secrets(call: ToolContext, text: str, address: str) -> dict[str, str]:
    """By name, the values of the secrets that the text names. Raises unless `address` may have them."""
    if names := PLACEHOLDER.findall(text):
        check_site(call, text, address)
    return {name: call.agent.secrets.get(name) or await look_up(name) for name in names}
