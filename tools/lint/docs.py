"""Checks that the manual's links lead somewhere and its code is compiled.

A C or C++ block follows a line `<!-- from: PATH -->` and is an excerpt of that
example. Indentation may differ, and a line `// ...` skips any number of lines.
"""

import pathlib
import re
import subprocess
import sys
from collections.abc import Iterator

from compile_commands import ROOT

_FENCE = re.compile(r"^(?:<!-- from: (\S+) -->\n)?```(\S*)\n(.*?)^```$", re.M | re.S)
_LINK = re.compile(r"\]\((?!\w+:)([^)#]*)(?:#([^)]*))?\)")
_EXAMPLE = re.compile(r"examples/.*(?<!_test\.cc)")
_COMPILED_LANGUAGES = ("c", "cc", "cpp", "c++")


def _without_indentation(code: str) -> str:
    return "".join(f"{line.strip()}\n" for line in code.splitlines() if line.strip())


def _is_excerpt(excerpt: str, source: str) -> bool:
    pieces = re.split(r"(?m)^(?:// \.\.\.|/\* \.\.\. \*/)\n", excerpt)
    position = 0
    for piece in pieces:
        position = source.find(piece, position)
        if position < 0:
            return False
        position += len(piece)
    return True


def _anchors(page: pathlib.Path) -> set[str]:
    headings = re.findall(r"(?m)^#+ (.*)", _FENCE.sub("", page.read_text()))
    return {re.sub(r"[^\w -]", "", text).lower().replace(" ", "-") for text in headings}


def _faults(page: pathlib.Path) -> Iterator[str]:
    text = page.read_text()
    for origin, language, code in _FENCE.findall(text):
        start = code.partition("\n")[0]
        if not origin:
            if language in _COMPILED_LANGUAGES:
                yield f"the code at `{start}` names no file"
        elif language in _COMPILED_LANGUAGES and not _EXAMPLE.fullmatch(origin):
            yield f"{origin} is no example, so a reader could not paste from it"
        elif not (ROOT / origin).is_file():
            yield f"{origin} does not exist"
        elif not _is_excerpt(
            _without_indentation(code),
            _without_indentation((ROOT / origin).read_text()),
        ):
            yield f"the code at `{start}` is not in {origin}"
    for path, anchor in _LINK.findall(_FENCE.sub("", text)):
        target = page.parent / path if path else page
        if not target.exists():
            yield f"the link to {path} leads nowhere"
        elif anchor and anchor not in _anchors(target):
            yield f"{target.name} has no heading #{anchor}"


def main() -> int:
    listing = ["git", "ls-files", "--cached", "--others", "--exclude-standard", "*.md"]
    pages = subprocess.check_output(listing, cwd=ROOT, text=True).splitlines()
    faults = [f"{page}: {fault}" for page in pages for fault in _faults(ROOT / page)]
    print(*faults, f"docs: {len(pages)} pages, {len(faults)} faults", sep="\n")
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
