"""The XML that VOC and CVAT are written in."""

import io
import re
from collections.abc import Callable
from contextlib import suppress
from xml.etree import ElementTree
from xml.etree.ElementTree import Element, ParseError
from xml.parsers.expat import ErrorString

import defusedxml.ElementTree

from dl_split.annotations.model import BrokenError, text_of
from dl_split.core.text_files import CodePage


def parse_xml(data: bytes, code_page: CodePage, visit: Callable[[Element], None] | None = None) -> Element:
    """`visit` gets each element as soon as it is complete, so that its children need not stay in memory."""
    if b"encoding" in data[:100]:
        with suppress(BrokenError, ValueError, LookupError):  # Editors change an encoding, but not its declaration.
            return _parse_xml(data, b"<!DOCTYPE" in data, visit)
    text = text_of(data, code_page)
    body = text.lstrip()
    # Nothing may precede a declaration, so blank lines go after it. That keeps the line numbers.
    declaration = re.match(r"(<\?xml[^>]*>)?", body)
    start = declaration.end() if declaration else 0
    return _parse_xml(body[:start] + text[: len(text) - len(body)] + body[start:], "<!DOCTYPE" in text, visit)


def _parse_xml(source: str | bytes, has_doctype: bool, visit: Callable[[Element], None] | None) -> Element:
    try:
        if has_doctype:
            _refuse_entities(source)
        if visit:
            return _visited(source, visit)
        return ElementTree.fromstring(
            source, ElementTree.XMLParser(target=ElementTree.TreeBuilder(insert_comments=True))
        )
    except ParseError as error:
        raise BrokenError(ErrorString(error.code), f"line {error.position[0]}") from None


def _visited(source: str | bytes, visit: Callable[[Element], None]) -> Element:
    stream = io.BytesIO(source) if isinstance(source, bytes) else io.StringIO(source)
    for _, element in ElementTree.iterparse(stream):
        visit(element)
    return element


def _refuse_entities(source: str | bytes) -> None:
    """Only a DOCTYPE can declare entities, which spares all other files this slower parser."""
    try:
        defusedxml.ElementTree.fromstring(source)
    except defusedxml.DefusedXmlException:
        raise BrokenError("it declares XML entities, which are refused") from None
