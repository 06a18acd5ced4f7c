// Generated from bridge/tabwarden/secrets/table.py by `make generate`. Do not edit.
const SecretTable = {
  MASK: "••••",
  WORD_GAP: /(?<=[a-z])(?=[A-Z\d])|[\W_]+/g,
  WORDS: /\b(pass ?(word|wd|code|phrase)|pwd|(card|cc) ?(number|num|no)|cv[vc]|csc|t?otp|(one ?time|security|verification|authentication|authenticator|sms|2 ?fa|mfa) ?code) ?\d?$|^(pin|(client )?secret|api ?key)$|\b(pass ?(word|wd|code|phrase)|pwd|(card|cc) ?(number|num|no)|cv[vc]|csc|t?otp|(one ?time|security|verification|authentication|authenticator|sms|2 ?fa|mfa) ?code|credit ?card$|2 ?fa|mfa)\b/i,
  UNLESS: /\b(hint|search|length|email)\b/i,
  FRAGMENTS: /(?!)/i,
  AUTOCOMPLETE: /(-password|cc-number|cc-csc|one-time-code)\b/i,
  USER_NAME: /user|login|e-?mail|account/i,
};
