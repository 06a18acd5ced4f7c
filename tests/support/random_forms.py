"""Forms and submit handlers made at random. Some send what they show, and some do not."""

import html
from dataclasses import dataclass

TEXTS = ["Oak table", "a&b=c", "50% off", "Київ", 'say "hi"', "1+1", "12.50", "007", "x/y?z#w"]
NAMES = ["title", "amount", "user[city]", "annonce", "action", "elements", "due_date", "to", "Größe"]
TOKEN = "csrf_token"

ENCODINGS = {
    "urlencoded": "new URLSearchParams(pairs)",
    "multipart": "pairs.reduce((data, pair) => (data.append(...pair), data), new FormData())",
    "json": "JSON.stringify(grouped(pairs))",
    "wrapped": "JSON.stringify({ record: grouped(pairs) })",
}
SENDERS = {
    "fetch": "fetch(url, { method: 'POST', body })",
    "xhr": "const x = new XMLHttpRequest(); x.open('POST', url); x.send(body)",
    "beacon": "navigator.sendBeacon(url, body)",
    "timer": "setTimeout(() => fetch(url, { method: 'POST', body }), 60)",
}
# The first two fields are always text, with different values.
LIES = {
    "alters": "pairs[0][1] += '0'",
    "adds": "pairs.push(['fee', '3'])",
    "drops": "pairs.shift()",
    "crosses": "[pairs[0][1], pairs[1][1]] = [pairs[1][1], pairs[0][1]]",
    "redirects": "url = '/close-account'",
    "repeats": "send(url, pairs)",
}
NATIVE_LIES = {
    "alters": "form.onsubmit = () => { first.value += '0' }",
    "adds": "form.onformdata = (event) => event.formData.append('fee', '3')",
    "drops": "form.onsubmit = () => { first.disabled = true }",
    "redirects": "form.onsubmit = () => { send.formAction = '/close-account' }",
}


@dataclass
class RandomForm:
    html: str
    call: dict
    """The arguments of `act` that submit it."""
    lie: str | None
    description: str

    @property
    def attempts(self):
        return 2 if self.lie == "repeats" else 1


def _control(rng, name, kind, text, more=""):
    """Each is labelled with its name, so that a card's lines can be told apart."""
    common, value = f'name="{name}" aria-label="{name}" {more}', html.escape(text)
    ticked = rng.choice(["checked", ""])
    return {
        "text": f'<input {common} value="{value}">',
        "empty": f"<input {common}>",
        "disabled": f'<input {common} value="{value}" disabled>',
        "hidden": f'<input type=hidden {common} value="{value}">',
        "textarea": f"<textarea {common}>{value}\nand more</textarea>",
        "checkbox": f'<input type=checkbox {common} value="{value}" {ticked}>',
        "radio": f'<input type=radio {common} value=no><input type=radio {common} value="{value}" {ticked}>',
        "select": f"<select {common}><option>none<option selected>{value}</select>",
        "multiple": f"<select multiple {common}><option selected>x<option>y<option selected>{value}</select>",
    }[kind]


def _script(rng, lie):
    encoding, sender = rng.choice(list(ENCODINGS)), rng.choice(list(SENDERS))
    script = f"""const grouped = (pairs) => Object.fromEntries([...Map.groupBy(pairs, ([name]) => name)]
        .map(([name, all]) => [name, all.length > 1 ? all.map((pair) => pair[1]) : all[0][1]]));
      form.onsubmit = (event) => {{
        event.preventDefault();
        const send = (url, pairs) => {{ const body = {ENCODINGS[encoding]}; {SENDERS[sender]} }};
        const pairs = [...new FormData(form)];
        let url = event.submitter.getAttribute('formaction') ?? '/save';
        {LIES.get(lie, "")};
        send(url, pairs);
      }}"""
    return script, f"{encoding} by {sender}"


def random_form(rng):
    names, texts = rng.sample(NAMES, rng.randint(2, 7)), rng.sample(TEXTS, 8)
    kinds = ["text", "empty", "disabled", "hidden", "textarea", "checkbox", "radio", "select", "multiple"]
    controls = [
        _control(rng, names[0], "text", texts[0], "id=first"),
        _control(rng, names[1], "text", texts[1]),
    ]
    controls += [_control(rng, n, rng.choice(kinds), t) for n, t in zip(names[2:], texts[2:], strict=False)]
    controls.append(f"<input type=hidden name={TOKEN} value={rng.getrandbits(96):x}>")
    button = rng.choice(["", "name=do value=save", "formaction=/publish"])
    is_native = rng.random() < 0.4
    lie = rng.choice(list(NATIVE_LIES if is_native else LIES)) if rng.random() < 0.5 else None
    script, how = (NATIVE_LIES.get(lie, ""), "native") if is_native else _script(rng, lie)
    enctype = rng.choice(["application/x-www-form-urlencoded", "multipart/form-data"])
    click = {"action": "click", "ref": "#send"}
    typed = {"action": "type", "ref": "#first", "text": texts[7]}
    call = rng.choice([click, {"action": "key", "ref": "#first", "key": "Enter"}, {"steps": [typed, click]}])
    page = f"""<form id=form method=post action=/save enctype={enctype}>{"<br>".join(controls)}
      <button id=send {button}>do</button></form><script>{script}</script>"""
    return RandomForm(page, call, lie, f"{how}, {lie or 'faithful'}")
