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
export const PASSWORD_PARAMETER = /([?&#](?:password|passwd|pwd|(?:access|id|refresh)_token)=)[^&#\s"]+/gi;
export const LOGGED_PARAMETER = /([?&#][\w.%-]*(?:pass|pwd?|token|secret|key|auth)[\w.%-]*=)[^&#\s"]+/gi;
