"""Read `{"images": ["<base64 or a data URL>"], ...}` as it arrives.

A JSON parser would hold the whole body, its strings and their bytes at once, and the GIL
meanwhile. So each photo is decoded piece by piece, and only the outline around them is parsed.
"""

import json
import re
from collections.abc import AsyncIterator
from urllib.parse import unquote_to_bytes

import pybase64

from leafcheck.api.problems import Code, ProblemError
from leafcheck.api.uploads import Submission, Upload

_MAX_OUTLINE_BYTES = 2**13
_BEFORE_A_PHOTO = re.compile(rb'(?<!\\)"images"\s*+:\s*+\[(?:\s*+""\s*+,)*+\s*+"\Z')
_MISNAMED_PHOTO = re.compile(rb'(?<!\\)"image"\s*+:[\s\[]*+"\Z')
_CUT_ESCAPE = re.compile(rb"\\(u[0-9a-fA-F]{0,3})?\Z")
_CUT_PERCENT_ESCAPE = re.compile(rb"%.?\Z")
_DATA_URL = re.compile(rb"data:[^,]*?(;\s*base64\s*)?,", re.IGNORECASE)
_LONGEST_PREFIX_BYTES = 512
_FROM_URL_SAFE, _IGNORED = bytes.maketrans(b"-_", b"+/"), b" \t\r\n="


async def read_json(chunks: AsyncIterator[bytes], into: Submission) -> None:
    outline, photo = bytearray(), None
    async for chunk in chunks:
        at = 0
        while at < len(chunk):
            quote = chunk.find(b'"', at)
            end = len(chunk) if quote < 0 else quote
            if photo:
                photo.write(chunk[at:end], is_last=quote >= 0)
            else:
                outline += chunk[at:end]
            if quote >= 0:
                outline += b'"'
                if _MISNAMED_PHOTO.search(outline):
                    raise _wrong('Send photos in a list named "images", not in "image".')
                is_photo = not photo and _BEFORE_A_PHOTO.search(outline)
                photo = _EncodedPhoto(into.add_photo()) if is_photo else None
            if len(outline) > _MAX_OUTLINE_BYTES or outline.count(b'"') > 400:
                raise _wrong('It is too long outside "images", which must be a list of strings.')
            at = end + 1
    _add_fields(outline, into)


def _add_fields(outline: bytearray, into: Submission) -> None:
    try:
        fields = json.loads(outline)
    except (ValueError, RecursionError):
        raise ProblemError(Code.MALFORMED_BODY, "The body is not complete, valid JSON.") from None
    if not isinstance(fields, dict) or fields.pop("images", []) != [""] * len(into.uploads):
        raise _wrong('It must be an object, with a list of strings named "images".')
    for name, value in fields.items():
        into.add_field(name.encode(errors="replace").decode(), value)
    into.check_has_photos('as base64, in a list named "images"')


class _EncodedPhoto:
    """Base64 in either alphabet, with or without padding and line breaks, or a data URL."""

    def __init__(self, upload: Upload) -> None:
        self._upload, self._has_begun, self._is_base64 = upload, False, True
        self._escaped = self._percent = self._digits = b""  # each is carried to the next piece

    def write(self, piece: bytes, *, is_last: bool) -> None:
        text = self._escaped + piece
        if not (self._has_begun or is_last) and len(text) < _LONGEST_PREFIX_BYTES:
            self._escaped = text
            return
        text, self._escaped = _split_off(_CUT_ESCAPE, text, is_last=is_last)
        try:
            if b"\\" in text:
                text = json.loads(b'"%s"' % text).encode()
            if not self._has_begun and (prefix := _DATA_URL.match(text)):
                text, self._is_base64 = text[prefix.end() :], bool(prefix[1])
            text, self._percent = _split_off(
                _CUT_PERCENT_ESCAPE, self._percent + text, is_last=is_last
            )
            text = unquote_to_bytes(text) if b"%" in text else text
            content = self._from_base64(text, is_last=is_last) if self._is_base64 else text
        except ValueError:
            detail = f'"{self._upload.filename}" is not base64 or a data URL. No URL is fetched.'
            raise ProblemError(Code.INVALID_FIELD, detail, self._upload.index) from None
        self._has_begun = True
        self._upload.write(content)

    def _from_base64(self, text: bytes, *, is_last: bool) -> bytes:
        digits = self._digits + text.translate(_FROM_URL_SAFE, _IGNORED)
        whole = len(digits) if is_last else len(digits) // 4 * 4
        self._digits = digits[whole:]
        return pybase64.b64decode(digits[:whole] + b"=" * (-whole % 4), validate=True)


def _split_off(cut_escape: re.Pattern[bytes], text: bytes, *, is_last: bool) -> tuple[bytes, bytes]:
    """What can be read now, and the start of an escape that the next piece will finish."""
    cut = None if is_last else cut_escape.search(text, len(text) - 5)
    return (text[: cut.start()], cut[0]) if cut else (text, b"")


def _wrong(cause: str) -> ProblemError:
    return ProblemError(Code.INVALID_FIELD, f"The JSON is wrong. {cause}")
