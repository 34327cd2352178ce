"""HTML bodies as text, one paragraph a line."""

import html
import re

_BLOCKS = "p,div,br,li,tr,h1,h2,h3,h4,h5,h6,blockquote,section,article,pre,hr,ul,ol,table"
_NOT_THE_STORY = "head,script,style,noscript,template,iframe,svg,figure,figcaption,nav,aside,footer,form,button"
_MARKUP = re.compile(r"<(?:p|div|br|html|body|img)(?:\s[^<>]*)?/?>|</(?:p|div|a|span|b|i|em|strong|li|h[1-6])>", re.I)
_ENTITY = re.compile(r"&(?:#\d{1,7}|#x[0-9a-f]{1,6}|[a-z][a-z0-9]{1,30});", re.I)
_BREAK = "\u2029"


def plain_text(text: str) -> str:
    """Text of unknown type without its markup. A stray `<` or an unknown tag in plain text stays as it is."""
    if _MARKUP.search(text):
        return html_to_text(text)
    return _ENTITY.sub(lambda entity: html.unescape(entity[0]), text)


def html_to_text(markup: str) -> str:
    from selectolax.lexbor import LexborHTMLParser

    page = LexborHTMLParser(markup)
    page.strip_tags(_NOT_THE_STORY.split(","), recursive=True)
    blocks = page.css(_BLOCKS)
    for block in blocks:
        block.insert_before(_BREAK)
        block.insert_after(_BREAK)
    for cell in page.css("td,th"):
        cell.insert_after(" ")
    text = page.body.text() if page.body else ""
    # Between blocks a line break is mere space. With no blocks, as WordPress stores a post, it ends a paragraph.
    paragraphs = text.split(_BREAK) if blocks else text.splitlines()
    return "\n".join(filter(None, (" ".join(paragraph.split()) for paragraph in paragraphs)))
