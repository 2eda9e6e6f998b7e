"""Keeps keys out of whatever is shown or stored."""

import re
from collections.abc import Iterable
from urllib.parse import quote

SECRET_NAME = re.compile(
    r"(x-)?((api|access|auth|client|subscription)[-_]?)?(key|token|secret)"
    r"|password|sig|signature|code|auth|authorization",
    re.IGNORECASE,
)
"""Matches the name of a URL parameter or body field that holds a credential."""

_HIDDEN = "[hidden]"
_MASKED_KEY = re.compile(r"[\w-]{1,64}\*{4,512}[\w-]{1,64}")
_SHORTEST_IN_MESSAGES = 4
SHORTEST_REAL_KEY = 12
"""Shorter keys are placeholders such as `ollama`, which a model may well write by chance."""


class Secrets:
    """The values to hide, also as a URL would spell them."""

    def __init__(self, values: Iterable[str]) -> None:
        spellings = {text for value in values for text in (value, quote(value, safe=""))}
        self._values = sorted(spellings, key=len, reverse=True)

    def hide_in_reply(self, text: str) -> str:
        return self._hide(text, SHORTEST_REAL_KEY)

    def hide_in_message(self, text: str, limit: int = 400) -> str:
        """Makes one short, printable line of what a server or a library said."""
        words = self._hide(text, _SHORTEST_IN_MESSAGES)[: 10 * limit].split()
        line = _MASKED_KEY.sub(_HIDDEN, " ".join(words))
        line = "".join(filter(str.isprintable, line))
        return line if len(line) <= limit else f"{line[:limit]}..."

    def _hide(self, text: str, shortest: int) -> str:
        for value in self._values:
            if len(value) >= shortest:
                text = text.replace(value, _HIDDEN)
        return text
