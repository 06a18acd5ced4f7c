// Generated from bridge/tabwarden/secrets/table.py by `make generate`. Do not edit.
const SecretTable = {
  MASK: "••••",
  WORD_GAP: /(?<=[a-z])(?=[A-Z\d])|[\W_]+/g,
  SHORTEST: 3,
  WORDS: /(\b(pass ?(word|wd|code|phrase)|pwd|(card|cc) ?(number|num|no)|cv[vc]|csc|t?otp|card verification|(one ?time|security|verification|authentication|authenticator|sms|2 ?fa|mfa|two factor|recovery|backup) ?code|(secret|private) ?key|(seed|recovery) ?phrase)|(^|\b(your|new|old|current|confirm|enter|repeat|digit|card|atm|sim|login|user|security|time) )pin( number| again| confirmation)?) ?\d?$|^((client )?secret|api ?key|(user )?(pass|pw))$|\b(pass ?(word|wd|code|phrase)|pwd|(card|cc) ?(number|num|no)|cv[vc]|csc|t?otp|card verification|(one ?time|security|verification|authentication|authenticator|sms|2 ?fa|mfa|two factor|recovery|backup) ?code|(secret|private) ?key|(seed|recovery) ?phrase|credit ?card$|2 ?fa|mfa)\b/i,
  UNLESS: /\b(hint|search|length|reminder|question|policy|strength)\b|^(your )?user ?name\b|^(?!.*\b(sent|from|via|by)\b).*\bemail\b/i,
  FRAGMENTS: /^(?!.*(?<![a-z])(hinweis|indice|pista|dica|suggerimento|подсказка|提示|ヒント|힌트)|.*hinweis).*(passwort|kennwort|wachtwoord|mot.de.passe|contrase[nñ]a|(?<![a-z])(senha|has[lł]o|heslo|[sş]ifre)|palavra.passe|^parol[aă]$|parola.d.ordine|l[oö]senord|adgangskode|passord|salasana|jelsz[oó]|kata.sandi|mật.khẩu|парол[ья]|κωδικός.πρόσβασης|密码|密碼|口令|パスワード|비밀.?번호|암호(?!화)|كلمة.(المرور|السر)|סיסמ[הא]|पासवर्ड|รหัสผ่าน|geheimzahl|(sicherheits|best(ä|ae)tigungs|einmal|verifizierungs|beveiligings|verificatie).?code|pr(ü|ue)f(nummer|ziffer)|code.(secret|confidentiel|de.(s[eé]curit[eé]|v[eé]rification)|[aà].usage.unique)|cryptogramme|c[oó]digo.de.(seguridad|seguran[cç]a|verifica|un.solo.uso)|clave.(de.acceso|secreta)|codice.(di.(sicurezza|verifica)|segreto|monouso)|kod.(weryfikacyjny|bezpiecze|jednorazowy)|do[gğ]rulama.kodu|пин.?код|код.(подтверждения|безопасности|из.(смс|sms))|одноразовый.код|验证码|驗證碼|安全码|安全碼|暗証番号|(認証|確認|セキュリティ|ワンタイム)コード|인증.?(번호|코드)|보안.?코드|رمز.(التحقق|الأمان)|kartennummer|kaartnummer|num[eé]ro.de.(la.)?carte|n[uú]mero.d[eo].(la.)?(tarjeta|cart[aã]o)|номер.карты|卡号|カード番号)/i,
  AUTOCOMPLETE: /(-password|cc-number|cc-csc|one-time-code)\b/i,
  USER_NAME: /user|login|e-?mail|account/i,
  ENDING: /(\b(pass ?(word|wd|code|phrase)|pwd|(card|cc) ?(number|num|no)|cv[vc]|csc|t?otp|card verification|(one ?time|security|verification|authentication|authenticator|sms|2 ?fa|mfa|two factor|recovery|backup) ?code|(secret|private) ?key|(seed|recovery) ?phrase)|(^|\b(your|new|old|current|confirm|enter|repeat|digit|card|atm|sim|login|user|security|time) )pin( number| again| confirmation)?) ?\d?$|^((client )?secret|api ?key|(user )?(pass|pw))$/i,
  PROSE: /\b(forgot\w*|reset|lost|show|hide|never|not|don t|without|why|how|what|describe|about|problems?|issues?|help|notes?|comments?|message|rules?|manager|protect\w*|vergessen|oubli\w*|olvid\w*)\b/i,
  PIN: /\bPIN\b(?! (?:THIS|TO|IT|THE|A|POST|[Tt]his|[Pp]ost)\b)/,
  PIN_CODE: /\bpin ?code\b|\b(code|c ?o?digo|codice|kod) pin\b/i,
  POSTAL: /\b(post(al|code)?|zip|deliver\w*|shipping|billing|address|area)\b/i,
  ADDRESS_PART: /(?<!mail )\baddress|\b(city|town|state|street|district|locality|landmark)\b/i,
  NO_CODE: /^(d|m|y|dd|mm|yy|yyyy)$|\b(date|datum|fecha|day|month|year|dob|bday|birth\w*|geburt\w*|expir(y|ation)|post(al|code)|zip|sudoku|crossword|puzzle|guess|score|rating)\b/i,
  DOTS_FONT: /^["']?([^,]*(password|text.?security)|dots?( ?font)?["']?(,|$))/i,
};
