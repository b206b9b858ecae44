"""Damages valid files at random, and runs a reader on them from fixed seeds."""

import copy
import io
import random
import re
import zipfile
from contextlib import suppress
from functools import cache
from pathlib import Path
from xml.etree import ElementTree

import pytest
from ruamel.yaml import YAML

from contactor_hil import BadInputError

NUMBERS = (
    *("0", "-1", "1", "2", "0.5", "1e308", "-1e308", "1e999", "1e-320", "1e-999", "1e99", "1e-99"),
    *("nan", "inf", "-inf", "4294967296", "9" * 400, "9" * 5000, "1,5", "²", "٣", "true", ""),
)
UNITS = (
    "s",
    "ns",
    "V",
    "%",
    "degC",
    "dB",
    "Ym9*Ym9",
    "ym9*ym9",
    "m/0",
    "1/s",
    "(m",
    "Un",
    "cycles",
)
WORDS = (
    *(*NUMBERS, *UNITS, " ", "null", "on", "*", ".", "..", "$a", "\0", "\ud800", "\n", "é" * 300),
    *(
        "[",
        "]",
        "{",
        "}",
        ":",
        "- ",
        "? ",
        "&a ",
        "*a",
        "!!x ",
        '"',
        "'",
        "#",
        ",",
        ";",
        "\t",
        "\\",
    ),
    *("->", "<", ">=", "not ", "time", "holding", "%00", "~nobody", '"\\U99999999"', "%YAML 9.9\n"),
)
_TOKEN = re.compile(r"[+-]?\d[\d.]*(?:[eE][+-]?\d+)?|\w+|\s+|.", re.DOTALL)


def value(rng, old=""):
    kind = rng.randrange(5)
    if kind == 0:
        return f"{rng.choice(NUMBERS)} {rng.choice(UNITS)}"
    if kind == 1:
        return re.sub(r"\d[\d.]*", rng.choice(NUMBERS), old, count=1)
    return damaged_text(rng, old) if kind == 2 else rng.choice(rng.choice((NUMBERS, WORDS)))


def damaged_text(rng, text):
    is_by_line = "\n" in text and rng.random() < 0.3
    parts = (text.splitlines(keepends=True) if is_by_line else _TOKEN.findall(text)) or [""]
    for _ in range(rng.randint(1, 3)):
        # Headers hold most of the structure.
        at = rng.randrange(min(len(parts), rng.choice((40, len(parts)))))
        old, word = parts[at], rng.choice(WORDS)
        near = rng.choice(NUMBERS) if old[-1:].isdigit() else word
        parts[at] = rng.choice(("", near, near, old + word, old * 2, rng.choice(parts)))
    return "".join(parts[: rng.randrange(len(parts))] if rng.random() < 0.05 else parts)


def damaged_bytes(rng, data):
    data = bytearray(data)
    for _ in range(rng.randint(1, 3)):
        at = rng.randrange(len(data) + 1)
        new = rng.choice((rng.randbytes(1), rng.randbytes(1), b"\0", b"\xff\xff\xff\x7f"))
        data[at : at + rng.choice((*[len(new)] * 8, 0, 9, len(data)))] = new
    return bytes(data)


def encoded(text):
    return text.encode(errors="replace")


def damaged(rng, text):
    return (
        damaged_bytes(rng, text.encode())
        if rng.random() < 0.2
        else encoded(damaged_text(rng, text))
    )


@cache
def _tree(text):
    return YAML(typ="base").load(text)


def flow(node):
    if isinstance(node, dict):
        return "{" + ", ".join(f"{flow(k)}: {flow(v)}" for k, v in node.items()) + "}"
    if isinstance(node, list):
        return "[" + ", ".join(map(flow, node)) + "]"
    return '"' + node.encode("unicode_escape").decode().replace('"', '\\"') + '"'


def _slots(node):
    for key in list(node) if isinstance(node, dict) else range(len(node)):
        yield node, key
        if not isinstance(node[key], str):
            yield from _slots(node[key])


def damaged_yaml(rng, text):
    if rng.random() < 0.3:
        return damaged(rng, text)
    root = copy.deepcopy(_tree(text))
    for _ in range(rng.randint(1, 2)):
        slots = list(_slots(root)) or [(root, "format")]
        (holder, key), (other, other_key) = rng.choice(slots), rng.choice(slots)
        kind = rng.randrange(8)
        if kind == 0:
            del holder[key]
        elif kind == 1:
            holder[key] = copy.deepcopy(rng.choice((other[other_key], [], {}, [holder[key]])))
        elif kind == 2 and isinstance(holder, dict):
            holder[rng.choice((str(other_key), value(rng, key)))] = holder.pop(key)
        else:
            holder[key] = value(rng, holder[key] if isinstance(holder[key], str) else "")
    return flow(root).encode()


def damaged_xml(rng, text):
    if rng.random() < 0.15:
        return damaged(rng, text)
    root = ElementTree.fromstring(text)
    for _ in range(rng.randint(1, 3)):
        node, other = rng.choices(list(root.iter()), k=2)
        names, kind = list(node.attrib), rng.randrange(9)
        if kind == 0 and len(node):
            node.remove(rng.choice(list(node)))
        elif kind == 1:
            node.append(copy.deepcopy(rng.choice((other, *node))))
        elif kind == 2:
            node.tag = other.tag
        elif kind == 3 and names:
            del node.attrib[rng.choice(names)]
        elif kind == 4 and other.attrib:
            name = rng.choice(list(other.attrib))
            node.set(rng.choice((name, *names)), other.get(name))
        elif names:
            name = rng.choice(names)
            node.set(name, value(rng, node.get(name)))
    return encoded(ElementTree.tostring(root, "unicode"))


def saved(name, data):
    Path(name).write_bytes(encoded(data) if isinstance(data, str) else data)
    return Path(name)


def zipped(files, method=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile(stream := io.BytesIO(), "w", method) as packed:
        for name, content in files.items():
            packed.writestr(zipfile.ZipInfo(name), content, method)
    return stream.getvalue()


def efforts(counts):
    """Gives each reader its count of cases, and ten times as many in a thorough run."""
    return [
        pytest.param(reader, times * count, id=f"{reader.__name__}-{times * count}", marks=marks)
        for reader, count in counts.items()
        for times, marks in ((1, ()), (10, pytest.mark.thorough))
    ]


def seeded(count):
    """Yields random generators. A failing test's output ends with the seed of its case."""
    for seed in range(count):
        print("seed", seed)
        yield random.Random(seed)


def check_read_or_refused(reader, count):
    """Any exception but a BadInputError fails the test."""
    for rng in seeded(count):
        with suppress(BadInputError):
            reader(rng)
