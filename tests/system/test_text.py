import gzip
import json
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from callgauge import InputError
from callgauge.system import text
from callgauge.system.text import read_records, read_text, split_json

SCALARS = st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False)
WORDS = st.text('a]}", é\\[\n🙂', max_size=30)
VALUES = st.recursive(
    SCALARS | WORDS, lambda inner: st.lists(inner, max_size=3) | st.dictionaries(WORDS, inner)
)
FORMS = {"indent": st.sampled_from([None, 1]), "size": st.integers(1, 50)}


def split(whole, size, **options):
    """The records, or the complaint."""
    chunks = (whole[n : n + size] for n in range(0, len(whole), size))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(text, "CHUNK", size)
        try:
            return list(split_json(chunks, Path("f"), **options))
        except InputError as error:
            return str(error)


@given(items=st.lists(VALUES, max_size=4), **FORMS)
def test_items_and_members_are_read_wherever_the_chunks_end(items, indent, size):
    assert [one[2] for one in split(json.dumps(items, indent=indent), size)] == items
    members = json.dumps({str(n): one for n, one in enumerate(items)}, indent=indent)
    assert [one[2] for one in split(members, size, brackets="{}")][1::2] == items


@given(items=st.lists(VALUES, max_size=4), place=st.integers(0, 200), **FORMS)
def test_damage_is_found_at_one_place_wherever_the_chunks_end(items, place, indent, size):
    whole = json.dumps(items, indent=indent)
    for damaged in (whole[:place], f"{whole[:place]}x{whole[place:]}"):
        assert split(damaged, size) == split(damaged, 10**6)


@pytest.mark.parametrize(
    ("whole", "found"),
    [
        ('{"a":\n1}\n\n\ufeff[2,\n3]', [(1, '{"a":\n1}', {"a": 1}), (4, "2", 2), (5, "3", 3)]),
        ("[1,\n 2 3]", "f, line 2: not JSON (Expecting ',' delimiter, column 4)."),
        ('{"a": 1\n{"a": 2}', "f, line 1: not JSON (Expecting ',' delimiter, column 8)."),
        ("[1,\n\n", "f, line 1: not JSON (Expecting value, column 4)."),
    ],
)
def test_records_and_mistakes_have_their_lines(whole, found):
    assert split(whole, 3) == found


def test_damage_does_not_make_it_read_the_rest():
    chunks = iter(['[{"a": oops', *[" " * 100] * 100])
    with pytest.raises(InputError, match="line 1"):
        list(split_json(chunks, Path("f")))
    assert len(list(chunks)) > 90


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be"])
@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_characters_and_line_ends_survive_a_chunk_s_end(encoding, pack, monkeypatch):
    monkeypatch.setattr(text, "CHUNK", 3)
    (file := Path("f")).write_bytes(pack(("aü🙂\r\n" * 5 + "\r").encode(encoding)))
    assert read_text(file) == "aü🙂\n" * 5 + "\n"


def test_a_bad_byte_in_a_later_chunk_has_its_line(monkeypatch):
    monkeypatch.setattr(text, "CHUNK", 8)
    (file := Path("f")).write_bytes(b"ab\n" * 9 + b"\xfc")
    with pytest.raises(InputError, match="at line 10"):
        read_text(file)


def test_half_a_character_can_be_stored():
    (file := Path("f")).write_text(r'{"a": "\ud83d \ud83d\ude42"}')
    assert list(read_records(file)) == [(1, {"a": "? 🙂"})]
