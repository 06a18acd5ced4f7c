"""What counts as a secret, for the bridge and the extension alike.

`make generate` copies these rules into the extension, so each pattern must mean the same in Python
and in JavaScript. tests/secrets/vectors.json holds both sides to that.
"""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, Literal


def _any_case(pattern: str) -> re.Pattern[str]:
    return re.compile(pattern, re.ASCII | re.IGNORECASE)


# Names

Place = Literal["field", "input", "request", "locator"]
"""What has the name: a page's field, a key in a page tool's input or in a request's body, or a target."""

_WORDS = (
    "pass ?(word|wd|code|phrase)|pwd|(card|cc) ?(number|num|no)|cv[vc]|csc|t?otp|card verification"
    "|(one ?time|security|verification|authentication|authenticator|sms|2 ?fa|mfa|two factor"
    "|recovery|backup) ?code"
    "|(secret|private) ?key|(seed|recovery) ?phrase"
)
_PIN = (
    r"(^|\b(your|new|old|current|confirm|enter|repeat|digit|card|atm|sim|login|user|security|time) )"
    "pin( number| again| confirmation)?"
)
_ANYWHERE = rf"(\b({_WORDS})|{_PIN}) ?\d?$|^((client )?secret|api ?key|(user )?(pass|pw))$"
"""Secret in every place."""
_TRANSLATED = (
    # Password
    "passwort|kennwort|wachtwoord|mot.de.passe|contrase[nñ]a|(?<![a-z])(senha|has[lł]o|heslo|[sş]ifre)|palavra.passe"
    "|^parol[aă]$|parola.d.ordine|l[oö]senord|adgangskode|passord|salasana|jelsz[oó]|kata.sandi|mật.khẩu|парол[ья]"
    "|κωδικός.πρόσβασης|密码|密碼|口令|パスワード|비밀.?번호|암호(?!화)|كلمة.(المرور|السر)|סיסמ[הא]|पासवर्ड|รหัสผ่าน"
    # PIN, security code and one-time code
    "|geheimzahl|(sicherheits|best(ä|ae)tigungs|einmal|verifizierungs|beveiligings|verificatie).?code|pr(ü|ue)f(nummer|ziffer)"
    "|code.(secret|confidentiel|de.(s[eé]curit[eé]|v[eé]rification)|[aà].usage.unique)|cryptogramme"
    "|c[oó]digo.de.(seguridad|seguran[cç]a|verifica|un.solo.uso)|clave.(de.acceso|secreta)"
    "|codice.(di.(sicurezza|verifica)|segreto|monouso)|kod.(weryfikacyjny|bezpiecze|jednorazowy)|do[gğ]rulama.kodu"
    "|пин.?код|код.(подтверждения|безопасности|из.(смс|sms))|одноразовый.код"
    "|验证码|驗證碼|安全码|安全碼|暗証番号|(認証|確認|セキュリティ|ワンタイム)コード|인증.?(번호|코드)|보안.?코드|رمز.(التحقق|الأمان)"
    # Card number
    "|kartennummer|kaartnummer|num[eé]ro.de.(la.)?carte|n[uú]mero.d[eo].(la.)?(tarjeta|cart[aã]o)|номер.карты|卡号|カード番号"
)
_TRANSLATED_HINT = "hinweis|indice|pista|dica|suggerimento|подсказка|提示|ヒント|힌트"
_FOREIGN = rf"^(?!.*(?<![a-z])({_TRANSLATED_HINT})|.*hinweis).*({_TRANSLATED})"
"""Tried on the name as it stands, since only ASCII is split into words."""
_NOTHING = _any_case("(?!)")


@dataclass(frozen=True)
class NameRule:
    words: re.Pattern[str]
    """Tried on the name as separate words: "cardNumber" and "card_number" are "card number"."""
    unless: re.Pattern[str] = _NOTHING
    fragments: re.Pattern[str] = _NOTHING
    """Tried on the name as it stands. They match "footprint" too, so they suit only a line on a card."""


NAMES: dict[Place, NameRule] = {
    # Labels are prose, and the agent loses sight of what is masked: "PIN code" is also a postcode.
    "field": NameRule(
        _any_case(rf"{_ANYWHERE}|\b({_WORDS}|credit ?card$|2 ?fa|mfa)\b"),
        unless=_any_case(
            r"\b(hint|search|length|reminder|question|policy|strength)\b|^(your )?user ?name\b"
            r"|^(?!.*\b(sent|from|via|by)\b).*\bemail\b"
        ),
        fragments=_any_case(_FOREIGN),
    ),
    "input": NameRule(
        _any_case(rf"{_ANYWHERE}|\b({_WORDS}|pin$|secret$|api ?key|pin ?code)\b"),
        fragments=_any_case(_FOREIGN),
    ),
    "request": NameRule(
        _any_case(_ANYWHERE),
        fragments=_any_case(
            rf"pass(word|wd|code|phrase)?\d?$|pwd|secret|cv[cv]|otp|token$|api_?key|{_FOREIGN}"
        ),
    ),
    "locator": NameRule(
        _any_case(_ANYWHERE), fragments=_any_case(rf"pass|pwd|\bpin\b|otp|cv[cv]|{_FOREIGN}")
    ),
}
WORD_GAP = re.compile(r"(?<=[a-z])(?=[A-Z\d])|[\W_]+", re.ASCII)

FIELD_WORDS = {
    "ENDING": NAMES["request"].words,
    # These make a text a remark about a secret, and no label for one.
    "PROSE": _any_case(
        r"\b(forgot\w*|reset|lost|show|hide|never|not|don t|without|why|how|what|describe|about|problems?"
        r"|issues?|help|notes?|comments?|message|rules?|manager|protect\w*"
        r"|vergessen|oubli\w*|olvid\w*)\b"
    ),
    "PIN": re.compile(r"\bPIN\b(?! (?:THIS|TO|IT|THE|A|POST|[Tt]his|[Pp]ost)\b)", re.ASCII),
    "PIN_CODE": _any_case(r"\bpin ?code\b|\b(code|c ?o?digo|codice|kod) pin\b"),
    "POSTAL": _any_case(r"\b(post(al|code)?|zip|deliver\w*|shipping|billing|address|area)\b"),
    "ADDRESS_PART": _any_case(r"(?<!mail )\baddress|\b(city|town|state|street|district|locality|landmark)\b"),
    # What else is written one character to a box.
    "NO_CODE": _any_case(
        r"^(d|m|y|dd|mm|yy|yyyy)$|\b(date|datum|fecha|day|month|year|dob|bday"
        r"|birth\w*|geburt\w*|expir(y|ation)|post(al|code)|zip"
        r"|sudoku|crossword|puzzle|guess|score|rating)\b"
    ),
    "DOTS_FONT": _any_case(r"""^["']?([^,]*(password|text.?security)|dots?( ?font)?["']?(,|$))"""),
}
"""What else the page goes by, in extension/page/secret-fields.js."""
AUTOCOMPLETE = _any_case(r"(-password|cc-number|cc-csc|one-time-code)\b")
USER_NAME = _any_case("user|login|e-?mail|account")
"""A password that is the same as such a field's value is not masked, which would only give it away."""
CREDENTIAL_COOKIE = _any_case(r"sess|sid\b|auth|token|jwt|login|secret|[cx]srf|remember|key")
CREDENTIAL_HEADER = _any_case("^((proxy-)?authorization|x-(api-key|(auth|access)-token))$")


@lru_cache(maxsize=1000)
def is_secret_name(name: str, place: Place) -> bool:
    rule, words = NAMES[place], WORD_GAP.sub(" ", name).strip()
    return bool(
        (rule.words.search(words) or rule.fragments.search(" ".join(name.lower().split())))
        and not rule.unless.search(words)
    )


def is_secret_property(schema: Mapping[str, Any]) -> bool:
    """By a property's own JSON Schema."""
    return schema.get("format") == "password" or bool(schema.get("writeOnly"))


# Values

SHORTEST = 3
"""A shorter value is masked only in its own field."""
DISTINCT = {"mixed": 6, "digits": 8, "plain": 13}
"""From this length, a value is unlikely to be a word or a number that a text has for its own reasons."""
UNMISTAKABLE = {"mixed": 8, "digits": 13, "plain": 13}
"""From this length, it is unlikely even as a part of one."""


def _composition(value: str) -> str:
    if any(c.isalpha() for c in value) and any(not (c.isalpha() or c.isspace()) for c in value):
        return "mixed"
    return "digits" if value.isdigit() else "plain"


def is_distinct(value: str) -> bool:
    return len(value) >= DISTINCT[_composition(value)]


def is_unmistakable(value: str) -> bool:
    return len(value) >= UNMISTAKABLE[_composition(value)]


# Addresses

_PERCENT = "%(?:25){0,3}"
"""An address inside another is escaped once more for each that is around it."""
ESCAPE = _any_case(rf"{_PERCENT}[\da-f]{{2}}")
PARAMETER = _any_case(
    r"(&amp;|\\u0026|[?&#;]|%((?:25){0,3})(?:3F|26|23))"
    rf"((?:[\w.\[\]-]|%5[BD]){{1,60}})(?:=|{_PERCENT}3D)"
)
"""The separator, its further escapes if it has one, and the name."""
_PROSE_END = r"""[&#\s"'<>`\\();]"""
VALUE_ENDS = {
    "whole": _any_case(r"[&#\s]"),
    "prose": _any_case(_PROSE_END),
    "path": _any_case(rf"{_PROSE_END}|[?/]"),
} | {
    str(depth): _any_case(rf"{_PROSE_END}|%(?:25){{0,{depth - 1}}}(?:26|23|20|22|0A|0D)")
    for depth in range(1, 5)
}
"""By the kind of text, or by how deep the address is nested."""
PUNCTUATION = ".,:!?…]}"
"""At the end of an address in prose, these belong to the sentence."""

_CURSOR = r"(?!.*(page|paging|pagination|next|prev|continu|cursor|sync|skip|delta))"
_RANDOM = (
    r"^(?![A-Z]{2,6}-\d{1,5}$)(?![a-z]+(?:[_.][a-z]+|[A-Z][a-z]{2,})+$)"
    r"(?:(?=.*\d)(?=.*[A-Za-z]).{8}|.{13})"
)
"""Not PROJ-123, created_at_desc or lastModifiedDate, and too long for a word."""
TOKEN_RULES = (
    (_any_case(rf"(pass ?(word|wd|phrase|code)|pwd|\bpass|\bpw|\b({_WORDS})) ?\d?$"), _any_case(".")),
    (
        _any_case(
            rf"^{_CURSOR}.*token$|(secret|signature|credentials?|authorization|assertion|verifier|[cx]srf|nonce"
            r"|\b(sig|hmac|jwt|bearer|saml ?(response|art))|sess(ion)? ?id"
            r"|(api|access|secret|private|auth|session|sess|license|subscription|app|reset|activation) ?key"
            r"|(auth|authorization|access|login|reset|invite|activation|confirmation|device|oob) ?code)$"
        ),
        # A short word is a name, as in ?token=USDC.
        _any_case(r"^(?!(?:[a-z]{0,5}|\d{1,2})$)"),
    ),
    (_any_case("^(code|pin)$"), re.compile(rf"^\d{{6,}}$|{_RANDOM}", re.ASCII)),
    (_any_case(r"^(key|sign|invite)$|\b(auth|sid|session|sess|ticket)$"), re.compile(_RANDOM, re.ASCII)),
)
"""The first whose names have a parameter's, as words, says which of its values are tokens."""
LONG_TOKEN = _any_case(r"^(?![\da-f]{8}-[\da-f]{4}-)(?=.*[^a-z]).{16}")
"""Masked wherever else it stands too. A UUID is not, since it may as well name a record."""
UNNAMED_TOKENS = (
    # The password before a host, plain and nested, and a token in the user's place.
    _any_case(r"""((?:^|:)//[^/\\\s:@?#"]{0,200}:)(?!\{\{)[^/\\\s?#"]{1,500}(?=@)"""),
    _any_case(
        rf"((?://|{_PERCENT}2F{_PERCENT}2F)(?:[\w.~-]|%(?:25){{1,3}}40){{0,200}}{_PERCENT}3A)"
        rf"(?:[\w.~!*-]|%(?!2F)){{1,500}}?(?=@|%40|%2540(?![\w.~-]*%40))"
    ),
    _any_case(r"(://)(?=[a-z_-]{0,200}\d)[\w-]{20,200}(?=(?::[^/\s@]{0,200})?@)"),
    # A JSON Web Token under any name, and the link in an email.
    re.compile(r"([=/#]|%3[dD])eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*", re.ASCII),
    _any_case(
        r"(/(?:token|(?:password[_-])?reset(?:[_-]password)?|magic(?:[_-]?link)?|invit(?:e|ation)s?"
        r"|verify(?:[_-]email)?|activate)/(?:\w{1,8}/)?)(?=[\w-]{0,200}[a-z\d]{16})(?=[a-z_-]{0,200}\d)[\w-]{20,}"
    ),
)
"""Each keeps its first group, and the rest is masked."""


# Card numbers

_GAP = r"(?:[ +\u00a0-]|%20)"
DIGIT_RUN = _any_case(rf"\d{{4}}{_GAP}?\d{{4}}")
"""A quick test that rules out most texts."""
CARD = _any_case(
    # It starts a word, or follows a URL's or a string's escape.
    r"(?=[2-6])(?:(?<![a-z\d])(?<!\d\.)|(?<=%[\da-f]{2})|(?<=\\[nrt]))"
    rf"(?=(\d{{14,16}}|\d{{4}}(?:{_GAP}\d{{4}}){{3}}|\d{{4}}{_GAP}\d{{6}}{_GAP}\d{{4,5}})"
    # It ends one, and has no fraction but the ".0" of a whole number written as a float.
    r"(?![a-z\d]|\.(?!0\b)\d))"
)
"""Captures inside a lookahead, so that candidates may overlap."""
ISSUED = _any_case(r"^(?:(?:4\d|5[1-5]|2[2-7]|35|6[0245])\d{14}|3[47]\d{13}|3[068]\d{12})$")


def _is_card_number(written: str) -> bool:
    digits = re.sub(r"%20|\D", "", written)
    doubled = (int(digit) * (1 + place % 2) for place, digit in enumerate(reversed(digits)))
    return bool(ISSUED.match(digits)) and sum(n - 9 if n > 9 else n for n in doubled) % 10 == 0


def card_numbers_in(text: str) -> list[str]:
    """As they are written there."""
    return list(filter(_is_card_number, CARD.findall(text))) if DIGIT_RUN.search(text) else []
