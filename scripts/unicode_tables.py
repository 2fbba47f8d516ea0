#!/usr/bin/env python3.11
"""Writes the runtime's Unicode tables from CPython's database, so that both have the same version of Unicode."""

import struct
import sys
import unicodedata
from pathlib import Path

ROOT = Path(__file__).parent.parent
BLOCK = 128
CHARACTERS = [chr(code) for code in range(0x110000)]


def two_level(records):
    """A count of distinct blocks, a u16 for each block, a u16 for each code point of a distinct block, the records."""
    numbers, blocks, first = {}, {}, bytearray()
    indices = [numbers.setdefault(record, len(numbers)) for record in records]
    for start in range(0, len(indices), BLOCK):
        first += struct.pack("<H", blocks.setdefault(struct.pack(f"<{BLOCK}H", *indices[start : start + BLOCK]), len(blocks)))
    return struct.pack("<I", len(blocks)) + first + b"".join(blocks) + b"".join(numbers)


def is_case_ignorable(character):
    """Only the rule for a final sigma shows this property: the rule looks through such characters."""
    return f"A{character}Σ".lower().endswith("ς") and not f"1{character}Σ".lower().endswith("ς")


def properties(character):
    """In the order of `Property` in runtime/src/unicode/mod.rs."""
    is_title = unicodedata.category(character) == "Lt"
    return [
        character.isalpha(),
        character.isdecimal(),
        character.isdigit(),
        character.isnumeric(),
        character.islower(),
        character.isupper(),
        is_title,
        character.islower() or character.isupper() or is_title,
        is_case_ignorable(character),
        character.isspace(),
        character.isprintable(),
        character.isidentifier(),
        f"a{character}".isidentifier(),
    ]


def character_record(character):
    flags = sum(holds << bit for bit, holds in enumerate(properties(character)))
    record = struct.pack("<HH", flags, unicodedata.digit(character, 0))
    for mapped in character.upper(), character.lower(), character.title(), character.casefold():
        second, third = map(ord, mapped[1:].ljust(2, "\0"))
        record += struct.pack("<iHH", ord(mapped[0]) - ord(character), second, third)
    return record


def database_record(database, character):
    letters = f"{database.category(character)}{database.bidirectional(character):3}{database.east_asian_width(character):2}"
    numbers = database.mirrored(character), database.combining(character), database.numeric(character, float("nan"))
    return struct.pack("<7sBBd", letters.encode(), *numbers)


def decompositions():
    found = ((ord(character), unicodedata.decomposition(character)) for character in CHARACTERS)
    return "# Written by scripts/unicode_tables.py\n" + "".join(f"{code:04X};{parts}\n" for code, parts in found if parts)


def main():
    if sys.version_info[:2] != (3, 11):
        sys.exit("this needs CPython 3.11")
    (ROOT / "runtime/src/unicode/characters.bin").write_bytes(two_level(map(character_record, CHARACTERS)))
    module = ROOT / "runtime/modules/src/unicodedata"
    (module / "decompositions.txt").write_text(decompositions())
    for database in unicodedata, unicodedata.ucd_3_2_0:
        table = two_level(database_record(database, character) for character in CHARACTERS)
        (module / f"{database.unidata_version}.bin").write_bytes(table)


if __name__ == "__main__":
    main()
