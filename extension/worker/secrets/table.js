// Generated from bridge/tabwarden/secrets/table.py by `make generate`. Do not edit.
export const MASK = "••••";
export const SHORTEST = 3;
export const DISTINCT = {"mixed": 6, "digits": 8, "plain": 13};
export const UNMISTAKABLE = {"mixed": 8, "digits": 13, "plain": 13};
export const DIGIT_RUN = /\d{4}(?:[ +\u00a0-]|%20)?\d{4}/i;
export const CARD = /(?=[2-6])(?:(?<![a-z\d])(?<!\d\.)|(?<=%[\da-f]{2})|(?<=\\[nrt]))(?=(\d{14,16}|\d{4}(?:(?:[ +\u00a0-]|%20)\d{4}){3}|\d{4}(?:[ +\u00a0-]|%20)\d{6}(?:[ +\u00a0-]|%20)\d{4,5})(?![a-z\d]|\.(?!0\b)\d))/gi;
export const ISSUED = /^(?:(?:4\d|5[1-5]|2[2-7]|35|6[0245])\d{14}|3[47]\d{13}|3[068]\d{12})$/i;
export const CREDENTIAL_COOKIE = /sess|sid\b|auth|token|jwt|login|secret|[cx]srf|remember|key/i;
export const CREDENTIAL_HEADER = /^((proxy-)?authorization|x-(api-key|(auth|access)-token))$/i;
export const WORD_GAP = /(?<=[a-z])(?=[A-Z\d])|[\W_]+/g;
export const ESCAPE = /%(?:25){0,3}[\da-f]{2}/gi;
export const PARAMETER = /(&amp;|\\u0026|[?&#;]|%((?:25){0,3})(?:3F|26|23))((?:[\w.\[\]-]|%5[BD]){1,60})(?:=|%(?:25){0,3}3D)/gi;
export const VALUE_ENDS = {whole: /[&#\s]/gi, prose: /[&#\s"'<>`\\();]/gi, path: /[&#\s"'<>`\\();]|[?\/]/gi, 1: /[&#\s"'<>`\\();]|%(?:25){0,0}(?:26|23|20|22|0A|0D)/gi, 2: /[&#\s"'<>`\\();]|%(?:25){0,1}(?:26|23|20|22|0A|0D)/gi, 3: /[&#\s"'<>`\\();]|%(?:25){0,2}(?:26|23|20|22|0A|0D)/gi, 4: /[&#\s"'<>`\\();]|%(?:25){0,3}(?:26|23|20|22|0A|0D)/gi};
export const PUNCTUATION = ".,:!?…]}";
export const TOKEN_RULES = [[/(pass ?(word|wd|phrase|code)|pwd|\bpass|\bpw|\b(pass ?(word|wd|code|phrase)|pwd|(card|cc) ?(number|num|no)|cv[vc]|csc|t?otp|card verification|(one ?time|security|verification|authentication|authenticator|sms|2 ?fa|mfa|two factor|recovery|backup) ?code|(secret|private) ?key|(seed|recovery) ?phrase)) ?\d?$/i, /./i], [/^(?!.*(page|paging|pagination|next|prev|continu|cursor|sync|skip|delta)).*token$|(secret|signature|credentials?|authorization|assertion|verifier|[cx]srf|nonce|\b(sig|hmac|jwt|bearer|saml ?(response|art))|sess(ion)? ?id|(api|access|secret|private|auth|session|sess|license|subscription|app|reset|activation) ?key|(auth|authorization|access|login|reset|invite|activation|confirmation|device|oob) ?code)$/i, /^(?!(?:[a-z]{0,5}|\d{1,2})$)/i], [/^(code|pin)$/i, /^\d{6,}$|^(?![A-Z]{2,6}-\d{1,5}$)(?![a-z]+(?:[_.][a-z]+|[A-Z][a-z]{2,})+$)(?:(?=.*\d)(?=.*[A-Za-z]).{8}|.{13})/], [/^(key|sign|invite)$|\b(auth|sid|session|sess|ticket)$/i, /^(?![A-Z]{2,6}-\d{1,5}$)(?![a-z]+(?:[_.][a-z]+|[A-Z][a-z]{2,})+$)(?:(?=.*\d)(?=.*[A-Za-z]).{8}|.{13})/]];
export const LONG_TOKEN = /^(?![\da-f]{8}-[\da-f]{4}-)(?=.*[^a-z]).{16}/i;
export const UNNAMED_TOKENS = [/((?:^|:)\/\/[^\/\\\s:@?#"]{0,200}:)(?!\{\{)[^\/\\\s?#"]{1,500}(?=@)/gi, /((?:\/\/|%(?:25){0,3}2F%(?:25){0,3}2F)(?:[\w.~-]|%(?:25){1,3}40){0,200}%(?:25){0,3}3A)(?:[\w.~!*-]|%(?!2F)){1,500}?(?=@|%40|%2540(?![\w.~-]*%40))/gi, /(:\/\/)(?=[a-z_-]{0,200}\d)[\w-]{20,200}(?=(?::[^\/\s@]{0,200})?@)/gi, /([=\/#]|%3[dD])eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*/g, /(\/(?:token|(?:password[_-])?reset(?:[_-]password)?|magic(?:[_-]?link)?|invit(?:e|ation)s?|verify(?:[_-]email)?|activate)\/(?:\w{1,8}\/)?)(?=[\w-]{0,200}[a-z\d]{16})(?=[a-z_-]{0,200}\d)[\w-]{20,}/gi];
