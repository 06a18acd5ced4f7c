"""What a card says will be sent, read from its text, and what a request carries, read from its bytes.

The product's own comparison of the two has no part in this, so tests can judge it.
"""

import email
import email.policy
import json
import re
from urllib.parse import parse_qsl, urlsplit

_QUOTED = r'"(?:[^"\\]|\\.)*"'


def _flattened(value, name=None):
    if isinstance(value, dict):
        return [pair for key, inner in value.items() for pair in _flattened(inner, key)]
    if isinstance(value, list):
        return [pair for item in value for pair in _flattened(item, name)]
    return [(name, value)]


def received(request):
    """Its path, and each field's name and value."""
    kind = next((value for name, value in request.headers.items() if name.lower() == "content-type"), "")
    if kind.startswith("multipart"):
        head = f"Content-Type: {kind}\r\n\r\n".encode()
        parts = email.message_from_bytes(head + request.body, policy=email.policy.HTTP).iter_parts()
        pairs = [
            (p["content-disposition"].params["name"], p.get_payload(decode=True).decode()) for p in parts
        ]
    else:
        text = request.body.decode()
        pairs = _flattened(json.loads(text)) if text.startswith("{") else parse_qsl(text, True)
    return request.path, pairs


def shown(facts):
    """The method, path and fields of the request that they name. The first two are None if they name none."""
    method, path, pairs, typed = None, None, [], None
    for fact in facts:
        label, text = fact["label"], fact["text"]
        if label in ("submits", "sends"):
            method, url = text.split()[:2]
            path = urlsplit(url)._replace(scheme="", netloc="").geturl()
        elif label in ("body", "message"):
            pairs += _flattened(json.loads(text))
        elif label == "types":
            typed = json.loads(text)
        elif label == "with" and (match := re.match(f"({_QUOTED}) = ({_QUOTED})", text)):
            pairs.append(tuple(json.loads(part.replace("\\x0d", "")) for part in match.groups()))
        elif label == "with" and text.endswith("as set above"):
            pairs.append((json.loads(re.match(_QUOTED, text)[0]), typed))
    return method, path, pairs
