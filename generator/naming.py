"""Python names for what an OpDef, or a model's signature, calls something."""

import keyword
import re
from collections.abc import Iterable

# A digit keeps the capitals after it (conv2d, fft3d), unless they begin a word or a version (l2_loss, conv2d_v2).
_WORD_BOUNDARY = re.compile(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z0-9])(?=[A-Z][a-z]|V\d)")


def snake_case(name: str) -> str:
    return _WORD_BOUNDARY.sub("_", name).lower()


def identifier(text: str) -> str:
    """`text` as a public ASCII name. Names that begin with an underscore are left for the generator's own use."""
    name = re.sub(r"[^A-Za-z0-9_]+", "_", text).lstrip("_")
    return name if name[:1].isalpha() else f"x{name}"


class Namespace:
    """Gives out distinct names. One that is a keyword, or is taken, gains underscores at its end."""

    def __init__(self, reserved: Iterable[str] = ()) -> None:
        self._taken = {*keyword.kwlist, *reserved}

    def claim(self, text: str) -> str:
        name = identifier(text)
        while name in self._taken:
            name += "_"
        self._taken.add(name)
        return name

    def claim_all(self, texts: Iterable[str]) -> dict[str, str]:
        """A name for each text. Those that are good names already go first, so that none loses its own to a repair."""
        texts = list(texts)
        ranked = sorted(texts, key=lambda text: text in self._taken or text != identifier(text))
        names = {text: self.claim(text) for text in ranked}
        return {text: names[text] for text in texts}
