"""The request that an action's card names, from the same details that the card was made of."""

from collections.abc import Sequence
from dataclasses import replace
from urllib.parse import urldefrag

from tabwarden.policy.expectations import Expectation
from tabwarden.policy.shown_values import ShownValue
from tabwarden.policy.sites import origin_of
from tabwarden.policy.tokens import is_form_token
from tabwarden.protocol.page import Submission
from tabwarden.tools.act.details import TargetDetails


def expectation_of(
    details: TargetDetails, page: str, words: str, entered: Sequence[ShownValue] = ()
) -> Expectation | None:
    """None if the card names no request and no values. `entered` is what the same call has set so far."""
    # What was entered outside a form may be for the page alone, as a filter is.
    entered = [replace(value, is_optional=True) for value in entered]
    if form := details.form:
        values = _form_values(form, details)
        names = {value.path for value in values}
        outside = [value for value in entered if value.path not in names or not value.path]
        return Expectation(
            page,
            (*values, *outside),
            form.method,
            form.action,
            is_addressed=form.has_action,
            words=words,
            submits=details.commits,
            encoding=form.encoding,
            masked=details.masked,
        )
    href = details.href or ""
    if origin_of(href) and urldefrag(href).url != urldefrag(page).url:
        return Expectation(
            page, method="GET", url=href, is_addressed=True, words=words, masked=details.masked
        )
    paths = {value.path for value in entered if value.path}
    beside = [replace(value, is_optional=True) for value in details.row_values if value.path not in paths]
    if entered or beside:
        return Expectation(
            page, (*entered, *beside), words=words, is_context=not entered, masked=details.masked
        )
    return None


def _form_values(form: Submission, details: TargetDetails) -> list[ShownValue]:
    # Frameworks put a hidden "no" before a checkbox of the same name, and a script sends only the last.
    ticked = {entry.name for entry in form.fields if entry.node in details.checkboxes and not entry.unset}
    return [
        ShownValue(
            (entry.name,) if entry.name else (),
            entry.value,
            label="" if entry.hidden else details.labels.get(entry.node, "").rstrip(":* "),
            text=entry.shown,
            ticked=not entry.unset if entry.node in details.checkboxes else None,
            is_secret=entry.is_secret,
            is_hidden=entry.hidden,
            is_file=entry.is_file,
            is_position=entry.is_position,
            is_optional=entry.is_submitter
            or not (entry.name and form.submits)
            or (entry.hidden and entry.name in ticked),
            is_for_script=form.submits and not (entry.name or entry.hidden),
        )
        for entry in form.fields
        if not (entry.hidden and is_form_token(entry.name, entry.value))
    ]
