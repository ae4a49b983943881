"""Compares what Strake reads in vendors' platform files with configparser."""

import argparse
import configparser
import json
import pathlib
import subprocess
import sys
from collections.abc import Iterator

_FILE_COUNT = 24

# From (section, key) to a value's text, or to an intrinsic's items.
Values = dict[tuple[str, str], str | list[str]]


class _CaseKeepingParser(configparser.ConfigParser):
    def optionxform(self, optionstr: str) -> str:
        return optionstr


def _read_with_configparser(file: pathlib.Path) -> Values:
    parser = _CaseKeepingParser(
        delimiters=["="], inline_comment_prefixes=["#", ";"], interpolation=None
    )
    parser.read_string(file.read_text(encoding="utf-8-sig"), source=str(file))
    values: Values = {}
    for section in parser.sections():
        for key, text in parser[section].items():
            if section.endswith("intrinsicDtypeMap"):
                name, listed = text.split("|", 1)
                items = [item.strip() for item in listed.split(",")]
                values.setdefault(
                    (section, name.strip()),
                    [item for item in items if item not in ("", '""')],
                )
            elif text:
                values[section, key] = text
    return values


def _read_with_strake(strake: pathlib.Path, file: pathlib.Path) -> Values:
    shown = json.loads(
        subprocess.check_output([strake, "platform", "show", file, "--json"])
    )
    return {
        (section, key): value
        for group in ("sections", "intrinsics")
        for section, entries in shown[group].items()
        for key, value in entries.items()
    }


def _differences(found: Values, expected: Values) -> Iterator[str]:
    for section, key in sorted(found.keys() | expected.keys()):
        ours, theirs = found.get((section, key)), expected.get((section, key))
        if ours != theirs:
            yield f"[{section}] {key}: found {ours!r}, expected {theirs!r}"


def main() -> int:
    options = argparse.ArgumentParser(description=__doc__)
    options.add_argument("--strake", type=pathlib.Path, required=True)
    options.add_argument("--data", type=pathlib.Path, required=True)
    arguments = options.parse_args()

    folder = arguments.data / "platform"
    files = sorted(folder.glob("*.ini"))
    if len(files) != _FILE_COUNT:
        sys.exit(f"{folder}: found {len(files)} .ini files, expected {_FILE_COUNT}")

    value_count = difference_count = 0
    for file in files:
        expected = _read_with_configparser(file)
        value_count += len(expected)
        found = _read_with_strake(arguments.strake.absolute(), file)
        for difference in _differences(found, expected):
            print(f"{file}: {difference}", file=sys.stderr)
            difference_count += 1
    print(f"{len(files)} files, {value_count} values, {difference_count} differences")
    return 1 if difference_count else 0


if __name__ == "__main__":
    sys.exit(main())
