"""Pictures as the bytes of a file, and as URLs that hold those."""

from base64 import b64encode
from io import BytesIO

from PIL import Image


def encode(picture: Image.Image, form: str, quality: int = 88) -> bytes:
    """`form` is "PNG" or "JPEG", and `quality` is for the latter."""
    picture.save(file := BytesIO(), form, quality=quality)
    return file.getvalue()


def data_url(image: bytes, subtype: str) -> str:
    """`subtype` ends the media type, as "png" does."""
    return f"data:image/{subtype};base64,{b64encode(image).decode()}"
