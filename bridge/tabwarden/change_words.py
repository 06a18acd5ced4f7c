"""The one table of words that name a change, and how a text or an address is split into words.

The table holds verbs in the form that a button or a route uses. "Deleted", "deletion" and "deleting" tell of
a change without making one, so they are left out. So is a foreign verb that is also a plain English word.
"""

import re
import unicodedata
from urllib.parse import unquote

_DESTRUCTIVE = {
    "en": """delete del remove rm destroy erase purge wipe trash discard drop truncate prune flush clear reset
        cancel revoke revert rollback reject decline deny dismiss ban unban block suspend disable deactivate
        terminate kill kick expire void refund withdraw archive unsubscribe unpublish unlink unassign unfollow
        unfriend unshare uninstall unregister unenroll unapprove disconnect detach logout logoff signout""",
    "de": """löschen loeschen lösche entfernen stornieren kündigen kuendigen widerrufen zurücksetzen verwerfen
        ablehnen sperren deaktivieren archivieren abmelden abbestellen austragen leeren""",
    "fr": """supprimer suppr effacer retirer enlever annuler révoquer résilier réinitialiser rejeter refuser
        bloquer désactiver archiver désabonner désinscrire déconnexion déconnecter vider rembourser""",
    "es": """eliminar elimina borrar borra quitar suprimir cancelar anular revocar restablecer rechazar
        bloquear desactivar archivar desuscribir vaciar descartar reembolsar""",
    "pt": "excluir apagar remover deletar revogar redefinir rejeitar desativar arquivar esvaziar",
    "it": "eliminare cancella cancellare rimuovi rimuovere annulla revoca rifiuta disattiva archivia svuota",
    "nl": "verwijderen verwijder wissen annuleren opzeggen intrekken afwijzen blokkeren uitloggen afmelden",
    "nordic": "radera slet slett fjern avbryt annuller poista peruuta",
    "pl": "usuń usunąć skasuj anuluj odrzuć zablokuj wyloguj",
    "cs": "smazat odstranit odebrat zrušit",
    "tr": "sil kaldır iptal",
    "id": "hapus batalkan",
    "vi": "xóa hủy",
    "ru": "удалить удали убрать отменить сбросить отклонить заблокировать отписаться очистить udalit",
    "uk": "видалити скасувати скинути відхилити",
    "el": "διαγραφή ακύρωση",
    "ar": "حذف احذف إزالة إلغاء",
    "he": "מחק הסר",
}
_OTHER = {
    "en": """approve accept confirm publish pay buy purchase transfer donate send resend submit save
        enable activate reactivate unblock unlock lock restore unarchive undelete reopen close resolve merge
        assign grant promote demote invite subscribe follow join leave vote upvote downvote like unlike star
        unstar pin unpin mute unmute flag mark toggle move rename duplicate clone install upgrade deploy
        restart reboot shutdown start stop pause resume run execute retry regenerate rotate renew complete
        apply add create insert update edit change modify set upload import attach""",
    "de": """bestätigen genehmigen freigeben veröffentlichen bezahlen kaufen bestellen überweisen senden
        absenden speichern aktivieren entsperren wiederherstellen abonnieren verschieben hinzufügen erstellen
        ändern bearbeiten""",
    "fr": """confirmer valider approuver accepter publier payer acheter envoyer enregistrer activer restaurer
        déplacer ajouter créer modifier""",
    "es": """confirmar aprobar aceptar publicar pagar comprar transferir enviar guardar activar restaurar
        añadir agregar crear editar actualizar""",
    "pt": "aprovar aceitar salvar ativar adicionar criar",
    "it": "conferma approva accetta pubblica paga acquista invia salva attiva aggiungi modifica",
    "nl": "bevestigen goedkeuren publiceren betalen verzenden opslaan activeren toevoegen bewerken",
    "pl": "zatwierdź potwierdź opublikuj zapłać wyślij zapisz dodaj edytuj",
    "tr": "onayla gönder kaydet ekle",
    "ru": "подтвердить одобрить опубликовать оплатить купить отправить сохранить добавить создать изменить",
    "uk": "підтвердити сплатити надіслати зберегти додати",
}
# These scripts put no space between words, or join endings to them, so each is looked for anywhere.
_DESTRUCTIVE_UNSPACED = (
    "删除 刪除 移除 取消 撤销 清空 重置 注销 退订 削除 消去 解除 解約 退会 キャンセル 삭제 제거 취소 해지 ลบ"
)
_OTHER_UNSPACED = "批准 发布 支付 提交 保存 发送 承認 送信 購入 승인 저장 결제"

_ALSO_NOUNS = """archive block trash drop flush clear reset void refund dismiss kick expire truncate rm
    confirm pay buy purchase transfer donate send submit save lock close resolve merge assign grant invite
    subscribe follow join leave vote like star pin mute flag mark move duplicate clone install upgrade deploy
    start stop pause resume run execute retry rotate renew complete apply rename restore sil"""
"""As often the name of a page, or a harmless part of one: "Archive", `/start`, "Install"."""
_OPENERS = """add create insert update edit change modify set upload import attach hinzufügen erstellen ändern
    bearbeiten ajouter créer modifier añadir agregar crear editar actualizar adicionar criar aggiungi modifica
    toevoegen bewerken dodaj edytuj ekle добавить создать изменить додати"""
"""These mostly lead to a form, and it is the form that makes the change."""
_VIEW_VERBS = "remove clear reset apply toggle close cancel update add set change run start submit"
_VIEW_NOUNS = """filter filters facet facets search query sort sorting selection results view zoom menu nav
    navigation sidebar theme panel preview details"""

PHRASES = {
    ("log", "out"): "logout",
    ("log", "off"): "logoff",
    ("sign", "out"): "signout",
    ("opt", "out"): "unsubscribe",
    ("roll", "back"): "rollback",
    ("shut", "down"): "shutdown",
    ("ta", "bort"): "radera",
    ("cerrar", "sesion"): "logout",
}
_JOINED = "delete remove destroy cancel revoke approve unsubscribe deactivate disable purge"
"""Unmistakable even when run together with another word, as in `deleteuser` or `dodelete`."""
_ENDING = re.compile(r"d|s|r|rs|ed|er|ers|ing|led|ling|l?ations?|l?able|ment")
_RUN = re.compile(r"[^\W\d_]+")
_MARK = re.compile("[\u0300-\u036f\u00ad\u200b-\u200d\u2060]")
_LONGEST_JOINED = 30


def _unaccented(text: str) -> str:
    if text.isascii():
        return text
    return unicodedata.normalize("NFC", _MARK.sub("", unicodedata.normalize("NFKD", text)))


def _humps(run: str) -> list[str]:
    """`deleteHTTPRoute` is three words."""
    if run.islower() or run.isupper() or run.istitle():
        return [run]
    starts = [
        at
        for at in range(1, len(run))
        if run[at].isupper() and (not run[at - 1].isupper() or run[at + 1 : at + 2].islower())
    ]
    return [run[start:end] for start, end in zip([0, *starts], [*starts, len(run)], strict=True)]


def split_words(text: str) -> list[str]:
    """In lower case and without accents. A phrase such as "log out" is one word."""
    words: list[str] = []
    for run in _RUN.findall(_unaccented(unquote(text))):
        for word in map(str.lower, _humps(run)):
            if words and (phrase := PHRASES.get((words[-1], word))):
                words[-1] = phrase
            else:
                words.append(word)
    return words


def _table(*lists: str) -> frozenset[str]:
    return frozenset(_unaccented(" ".join(lists)).lower().split())


DESTRUCTIVE = _table(*_DESTRUCTIVE.values(), _DESTRUCTIVE_UNSPACED)
CHANGING = DESTRUCTIVE | _table(*_OTHER.values(), _OTHER_UNSPACED)
UNSPACED = _table(_DESTRUCTIVE_UNSPACED, _OTHER_UNSPACED)
JOINED = _table(_JOINED)
ALSO_NOUNS = _table(_ALSO_NOUNS)
OPENERS = _table(_OPENERS)
_VIEW = (_table(_VIEW_VERBS), _table(_VIEW_NOUNS))


def verbs_in(word: str) -> set[str]:
    """The entries of the table that one word of `split_words` stands for."""
    if word in CHANGING:
        return {word}
    if not word.isascii():
        return {verb for verb in UNSPACED if verb in word}
    if len(word) > _LONGEST_JOINED:
        return set()
    return {
        verb
        for verb in JOINED
        if word.endswith(verb) or (word.startswith(verb) and not _ENDING.fullmatch(word[len(verb) :]))
    }


def is_about_the_view(words: list[str]) -> bool:
    """Such as "Remove filter" or `clearSearch`, which change only what is shown."""
    verbs, nouns = _VIEW
    return not nouns.isdisjoint(words) and all(word in verbs for word in words if word in CHANGING)


def change_words(text: str) -> set[str]:
    """The words of a text or an address that name a change: `{"delete"}` for `/api/deleteUser?id=7`."""
    return {verb for word in set(split_words(text)) for verb in verbs_in(word)}


def destructive_words(text: str) -> set[str]:
    """Those of its change words that take something away, such as delete, cancel, revoke and reset."""
    return change_words(text) & DESTRUCTIVE
