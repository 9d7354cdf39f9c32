"""One attachment as HTML: a thumbnail, a player or a link, with its caption."""

from collections.abc import Callable

from markupsafe import Markup

from diary.journal import sharing
from diary.journal.attachments import LARGE, MEDIUM, Attachment

_FORMS = {
    "image": '<a href="{large}"><img src="{thumbnail}" alt="{words}" loading="lazy"></a>',
    "audio": '<audio src="{original}" aria-label="{words}" controls preload="none"></audio>',
    "video": '<video src="{original}" aria-label="{words}" controls preload="metadata"></video>',
    "file": '<a class="file" href="{original}">{name}</a>',
}
_IN_A_LINK = '<img src="{thumbnail}" alt="{words}" loading="lazy">'


def thumbnail(file: Attachment, size: int = MEDIUM) -> str:
    """The path of a photo's thumbnail, below /app."""
    return f"/attachment/{file.id}/thumbnail" + ("" if size == MEDIUM else f"?size={size}")


def html(file: Attachment, url: Callable[[str], str], *, linked: bool = False) -> Markup:
    """Render a file. It is made of spans, since it may stand inside a paragraph, or be `linked` already."""
    if sharing.is_withheld(file):
        words = file.caption or file.name
        return Markup('<span class="figure absent">{} (only the owner can open this {})</span>').format(
            words, file.noun
        )
    original = url(f"/attachment/{file.id}")
    shown = Markup(_IN_A_LINK if linked and file.kind == "image" else _FORMS[file.kind]).format(
        original=original,
        thumbnail=url(thumbnail(file)),
        # A thumbnail does not move.
        large=original if file.media_type == "image/gif" else url(thumbnail(file, LARGE)),
        name=file.name,
        words=file.caption or file.name,
    )
    # The picture's own `alt` has told a screen reader.
    hidden = Markup(' aria-hidden="true"') if file.kind != "file" else ""
    caption = Markup('<span class="caption"{}>{}</span>').format(hidden, file.caption) if file.caption else ""
    return Markup('<span class="figure {}">{}{}</span>').format(f"is-{file.kind}", shown, caption)
