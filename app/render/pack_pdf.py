"""The pack's PDF: a one-page summary, then the evidence."""

import json
from functools import cache
from pathlib import Path
from typing import Any

import matplotlib
import typst
from matplotlib.ft2font import FT2Font

from app import resources
from app.render import pack_appendices, pack_findings, pack_follow_up, pack_summary
from app.render.blocks import stack
from app.render.lettering import FONT_FILE, shortened
from app.render.trail import Trail
from app.review import summary

FONTS = (FONT_FILE, Path(matplotlib.get_data_path()) / "fonts" / "ttf" / "DejaVuSans.ttf")
NO_LETTER = "□"


def pack_pdf(trail: Trail) -> bytes:
    manifest, review = trail.manifest, trail.manifest.review
    said = summary.summarise(review)
    body = [*pack_findings.sections(trail), *pack_follow_up.sections(manifest, said)]
    body += pack_appendices.appendices(trail, mentioning=body)
    pack = {
        "title": shortened(" · ".join(filter(None, [review.firm, review.name])), 100),
        "standing": manifest.standing,
        "draft": manifest.signature is None,
        "date": manifest.made_at.timetuple()[:3],
        "summary": stack(*pack_summary.first_page(manifest, said)),
        "guide": stack(*pack_appendices.guide(manifest)),
        "body": [block for block in body if block],
    }
    folders: Any = [str(font.parent) for font in FONTS]
    template = (resources.folder("static") / "pack" / "pack.typ").read_bytes()
    return typst.compile(template, sys_inputs={"pack": _settable(pack)}, ignore_system_fonts=True, font_paths=folders)


def _settable(pack: dict[str, Any]) -> str:
    """The pack as JSON. A letter that no font has becomes a box, and every page says so."""
    used = set(json.dumps(pack, ensure_ascii=False))
    lacking = {ord(letter): NO_LETTER for letter in used if letter.isprintable() and ord(letter) not in _letters()}
    note = f"{NO_LETTER} stands for a letter that this PDF's fonts lack. The text is whole in Tailwise and in the zip."
    return json.dumps(pack | {"footnote": note if lacking else ""}, ensure_ascii=False).translate(lacking)


@cache
def _letters() -> set[int]:
    return {letter for font in FONTS for letter in FT2Font(str(font)).get_charmap()}
