"""Other people's text as Python literals, so that it stays text."""

import re


def _escaped(text: str) -> str:
    text = text.replace("\\", "\\\\")
    if text.isprintable():
        return text
    return "".join(char if char.isprintable() else repr(char)[1:-1] for char in text)


def string_literal(text: str) -> str:
    return '"' + _escaped(text).replace('"', '\\"') + '"'


def docstring(text: str) -> str:
    """A docstring at no indentation."""
    body = "\n".join(map(_escaped, text.strip().split("\n")))
    body = re.sub(r'"(?="")|"\Z', r'\\"', body)
    return f'"""{body}\n"""' if "\n" in body else f'"""{body}"""'
