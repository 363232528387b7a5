"""Reading the products: the official files, or the sample of their first thousand."""

import hashlib
import json
import re
import sqlite3
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import Any

from callgauge.benchmarks.agentbench.webshop.products import Goal, Product, goals_for
from callgauge.core.errors import InputError
from callgauge.sources import github
from callgauge.system.text import read_chunks, split_json

Listing = tuple[Product, list[Goal]]

HUB_DATA_SET = "YWZBrandon/webshop-data"
_CURE = f"Download it again from {HUB_DATA_SET}."
PRODUCTS, ATTRIBUTES, INSTRUCTIONS = (
    "items_shuffle.json",
    "items_ins_v2.json",
    "items_human_ins.json",
)
OFFICIAL = {
    PRODUCTS: "2ef591d65df3af89e972ab72468eb82cbf124d876552d9f3678667edd620a6c8",
    ATTRIBUTES: "1d36af476bdb8f82a5da62bd8acdabe54cd8de2fa84010d37da5c4890feb447e",
    INSTRUCTIONS: "cf78667548a71786e1d9049c24b802e48e1084ad4bb021cae56ce1f6d96954a3",
}
SAMPLE = github(
    "ZihanWang314/webshop-minimal",
    "ec82552d2458efb486701b138c9d038e1759489c",
    "webshop_minimal/search_engine/resources_1k/documents.jsonl",
    "24fb9257c435accee9cc82e570dc8ec76a218d3b188222a84fdeb7fc5937d00e",
)


def sha256(file: Path) -> str:
    with file.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


def read_sample(file: Path) -> Iterator[Listing]:
    """Its records have been through upstream's loader, which parsed their prices."""
    for line in file.read_bytes().splitlines():
        record = json.loads(line)["product"]
        product = _product(record, record["pricing"], record["Attributes"])
        yield product, list(goals_for(product, record.get("instructions", [])))


def read_full(folder: Path) -> Iterator[Listing]:
    instructions = dict(_members(folder / INSTRUCTIONS))
    with closing(sqlite3.connect("")) as scratch:  # On disk: these would take over a gigabyte.
        scratch.execute("CREATE TABLE notes (asin TEXT PRIMARY KEY, json TEXT) WITHOUT ROWID")
        scratch.execute("CREATE TABLE seen (asin TEXT PRIMARY KEY) WITHOUT ROWID")
        notes = ((asin, json.dumps(note)) for asin, note in _members(folder / ATTRIBUTES))
        scratch.executemany("INSERT OR REPLACE INTO notes VALUES (?, ?)", notes)
        for number, record in enumerate(_values(folder / PRODUCTS, "[]"), 1):
            try:
                if product := _if_new(record, scratch):
                    yield product, list(goals_for(product, instructions.get(product.asin, [])))
            except (LookupError, TypeError, ValueError, AttributeError) as error:
                cause = f"product {number:,} raises {error!r}"
                raise InputError(f"Cannot use {folder}: {cause}. {_CURE}") from error


def _if_new(record: dict[str, Any], scratch: sqlite3.Connection) -> Product | None:
    asin = record["asin"]
    if asin == "nan" or len(asin) > 10:
        return None
    if not scratch.execute("INSERT OR IGNORE INTO seen VALUES (?)", (asin,)).rowcount:
        return None
    note = scratch.execute("SELECT json FROM notes WHERE asin = ?", (asin,)).fetchone()
    attributes = json.loads(note[0] if note else "{}").get("attributes", ["DUMMY_ATTR"])
    amounts = (record.get("pricing") or "$100").split("$")[1:3]
    prices = [float(re.sub(r"[^\d.]", "", amount)) for amount in amounts]
    return _product(record, prices or [100.0], attributes)


def _product(record: dict[str, Any], prices: list[float], attributes: list[str]) -> Product:
    features = record["small_description"]
    options = {
        name.lower(): [one["value"].strip().replace("/", " | ").lower() for one in choices]
        for name, choices in (record["customization_options"] or {}).items()
        if choices is not None
    }
    product = Product(
        asin=record["asin"],
        title=record["name"],
        description=record["full_description"],
        features=features if isinstance(features, list) else [features],
        prices=prices,
        options=options,
        attributes=attributes,
        query=record["query"].lower().strip(),
        category=record["product_category"],
    )
    if not all(isinstance(text, str) for text in (product.title, product.description)):
        raise TypeError("its name or description is not text")
    return product


def _members(file: Path) -> Iterator[tuple[str, Any]]:
    found = _values(file, "{}")
    return zip(found, found, strict=False)


def _values(file: Path, brackets: str) -> Iterator[Any]:
    try:
        if not next(read_chunks(file)).lstrip().startswith(brackets[0]):
            raise InputError(f"{file} does not start with {brackets[0]}.")
        yield from (value for *_, value in split_json(read_chunks(file), file, brackets=brackets))
    except InputError as error:
        raise InputError(f"{error} {_CURE}") from None
