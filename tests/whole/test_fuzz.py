"""Valid files, damaged at random, are either read or refused with a BadInputError."""

import copy
import io
import random
import re
import shutil
import zipfile
from contextlib import suppress
from functools import cache
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import openpyxl
import pyarrow
import pytest
import test_field_tables as fields
import test_ssp_import as ssp
from hypothesis import given, settings
from hypothesis import strategies as st
from nptdms import ChannelObject, TdmsWriter
from places import SUPPORT
from pyarrow import parquet
from ruamel.yaml import YAML
from scipy.io import savemat
from test_captures import FIRST, LAYOUTS, TIME

from contactor_hil import BadInputError, build
from contactor_hil.fmus import archive
from contactor_hil.fmus.description import describe
from contactor_hil.orchestrator.campaigns.knob_reader import Target
from contactor_hil.orchestrator.campaigns.suite_file import read_suite
from contactor_hil.orchestrator.captures.reading import read_capture
from contactor_hil.orchestrator.controllers.bench_file import read_bench
from contactor_hil.orchestrator.files import quantities
from contactor_hil.orchestrator.files.document import read_document
from contactor_hil.orchestrator.files.shipped import FOLDER
from contactor_hil.orchestrator.identification.fit_file import read_fit
from contactor_hil.orchestrator.product.magnet_section import read_magnet
from contactor_hil.orchestrator.scenario.events import resolve_condition
from contactor_hil.orchestrator.scenario.experiment import resolve
from contactor_hil.orchestrator.scenario.reading import read_draft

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
_built = {}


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


def _flow(node):
    if isinstance(node, dict):
        return "{" + ", ".join(f"{_flow(k)}: {_flow(v)}" for k, v in node.items()) + "}"
    if isinstance(node, list):
        return "[" + ", ".join(map(_flow, node)) + "]"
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
    return _flow(root).encode()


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


def resolved(file):
    draft = read_draft(str(file))
    draft.built = _built
    return resolve(draft)


def magnet(text):
    return read_magnet(read_document(saved("magnet.yaml", text)), Path())


TABLE = (
    "time [ms],ecc.supply_level,ecc.supply_on,ecc.supply_voltage [kV]\n0,1,0,0.2\n5,0.5,on,0.1\n"
)
SCENARIO = """
format: 1
system: contactor
components:
  mechanics: {step: 100 us, solver: rk4, solver_step: 25 us, tolerance: 1e-6, own_thread: true}
  spare: {source: mechanics1, ports: {pull: {name: force, gain: 2, offset: 1 N, unit: kN}}}
connections: [electromagnet.force -> spare.pull]
algorithm: jacobi
step: 50 us
stop: 0.6 s
timeout: 60 s
overrun_budget: 1 %
parameters: {a: 230 V}
set: {ecc.supply_voltage: $a, controller.i_mon.delay: 1 ms}
inputs: {file: table.csv, map: {ecc.supply_level: ecc.supply_level * 2 - 1}, shift: 1 ms}
events:
  - {at: 10 ms, every: 1 s, for: 450 ms, set: {ecc.supply_on: true}}
  - {when: electromagnet.current > 2 A, after: 5 ms, over: 2 ms, set: {ecc.supply_voltage: 220 V}}
record: {signals: [mechanics.*], every: 100 ms}
roles: {position: mechanics.anchor_position}
plots: {Spare: [spare.anchor_position]}
expect: {closing_time: {min: 25 ms, max: 60 ms}, electromagnet.current: {max: 7 A}}
"""
SWEEP = """
format: 1
scenario: close-hold-open
grid: {voltage: {from: 100 V, to: 200 V, by: 50 V}, phase: {from: 0, to: 1, count: 3}}
random:
  count: 3
  seed: 1
  vary: {tilt: {tolerance: 3 deg}, mechanics.anchor_mass: {sigma: 1 %, mean: 1 kg}}
search: {ecc.supply_level: {from: 0, to: 1, resolution: 0.1}}
expect: {closing_time: {max: 60 ms}}
"""
FIT = """
format: 1
scenario: close-hold-open
set: {ecc.supply_voltage: 110 V}
map: {electromagnet.current: CH1 * 2 A/V}
captures: [a.csv, {file: a.csv, role: check, set: {ecc.supply_phase: 1}}]
parameters: {electromagnet.coil_resistance: {start: 12, min: 10 Ohm, max: 18 Ohm}}
per_capture: {ecc.supply_voltage: {}}
tolerance: {electromagnet.current: 5 %, time: 1 ms, outliers: 1 %}
"""
FMI2 = """<fmiModelDescription fmiVersion="2.0" guid="1" numberOfEventIndicators="1">
<ModelExchange modelIdentifier="m"><SourceFiles><File name="m.c"/></SourceFiles></ModelExchange>
<UnitDefinitions><Unit name="own"><BaseUnit m="1" factor="0.1" offset="0"/></Unit></UnitDefinitions>
<TypeDefinitions><SimpleType name="E"><Enumeration><Item name="a" value="1"/></Enumeration>
</SimpleType></TypeDefinitions>
<DefaultExperiment stopTime="1" stepSize="0.1" tolerance="1e-6"/>
<ModelVariables>
<ScalarVariable name="x" valueReference="0" causality="output"><Real unit="own" start="1" min="0"/>
</ScalarVariable>
<ScalarVariable name="e" valueReference="1"><Enumeration declaredType="E"/></ScalarVariable>
<ScalarVariable name="n" valueReference="2"><Integer start="1" max="3"/></ScalarVariable>
</ModelVariables>
<ModelStructure><Outputs><Unknown index="1" dependencies="2 3"/></Outputs>
<Derivatives><Unknown index="1"/></Derivatives></ModelStructure></fmiModelDescription>"""
FMI3 = (SUPPORT / "c" / "foreign3.xml").read_text()


def scenario_file(rng):
    saved("table.csv", TABLE)
    resolved(saved("s.yaml", damaged_yaml(rng, SCENARIO)))


@cache
def _system():
    return resolved("contactor").system


def condition(rng):
    sample = rng.choice(("electromagnet.current >= 2.5e3 mA", "not ecc.supply_on", "holding == 1"))
    resolve_condition(damaged_text(rng, sample), _system())


def quantity(rng):
    text = value(rng, rng.choice(("1.5e3 N*s/m", "20 degC", "3 m/s2", "50 us", "5 kg.m-3")))
    variable = rng.choice(list(_system().signals.values())).variable
    with suppress(BadInputError):
        quantities.ticks(text, quantities.base_step("1 ns"))
    with suppress(BadInputError):
        quantities.quantity(text, quantities.unit_of(text), quantities.units.parse("m"))
    quantities.start_value(text, variable)


def input_table(rng):
    formula = rng.choice(("CH1 * 10 V/V - 2 mV", "CH1 / 100 mV/V", "CH2 > 2.5 V", None, None))
    if formula is None:
        saved("table.csv", damaged(rng, TABLE))
        inputs = {"file": "table.csv", "gaps": rng.choice(("bridge", "refuse"))}
    else:
        saved("table.csv", LAYOUTS["Keysight"])
        inputs = {"file": "table.csv", "map": {"ecc.supply_voltage": damaged_text(rng, formula)}}
    resolved(saved("s.yaml", f"format: 1\ninputs: {_flow(inputs)}"))


def text_capture(rng):
    read_capture(saved("c.csv", damaged(rng, rng.choice(list(LAYOUTS.values())))))


@cache
def _binary_captures():
    with TdmsWriter("c.tdms") as writer:
        writer.write_segment([ChannelObject("g", "a", FIRST, {"wf_increment": 1e-3})])
    parquet.write_table(pyarrow.table({"time": TIME, "a [V]": FIRST}), "c.parquet")
    names = {"Aclass": ["Atrajectory", "1.1", "", "binNormal"], "name": ["Time", "r.i"]}
    info = np.array([[0, 1, 0, -1], [2, 2, 0, -1]], np.int32)
    savemat("c.mat", {**names, "dataInfo": info, "data_2": np.c_[TIME, FIRST]}, format="4")
    book = openpyxl.Workbook()
    for row in (("time", "a"), *zip(TIME, FIRST, strict=True)):
        book.active.append(row)
    book.save("c.xlsx")
    return [Path(f"c.{kind}").read_bytes() for kind in ("tdms", "parquet", "mat", "xlsx")]


def binary_capture(rng):
    read_capture(saved("c.bin", damaged_bytes(rng, rng.choice(_binary_captures()))))


def workbook(rng):
    with zipfile.ZipFile(io.BytesIO(_binary_captures()[-1])) as book:
        files = {name: book.read(name) for name in book.namelist()}
    name = rng.choice((*["xl/worksheets/sheet1.xml"] * 3, "xl/workbook.xml"))
    text = files[name].decode()
    files[name] = damaged_text(rng, text) if rng.random() < 0.5 else damaged_xml(rng, text)
    read_capture(
        saved(
            "c.xlsx", zipped({n: encoded(c) if isinstance(c, str) else c for n, c in files.items()})
        )
    )


def field_table(rng):
    x, i = fields.X[::3], fields.CURRENT[::3]
    force, linkage = fields.FORCE[::3, ::3], fields.LINKAGE[::3, ::3]
    text, kind = (
        "{file: field.csv, turns: 900, closed_at: 0 mm, units: {force: N}}",
        rng.randrange(4),
    )
    fields.save(fields.points(x, i, force, linkage))
    if kind == 0:
        magnet(damaged_yaml(rng, text))
        return
    if kind == 1:
        fields.save_grid("force.csv", fields.grid(x, i, force))
        fields.save_grid("field.csv", fields.grid(x, i, linkage, "x [m] \\ i [A]"))
        name = rng.choice(("flux_linkage", "inductance", "coenergy"))
        text = f"{{force: force.csv, {name}: field.csv, turns: 900}}"
    saved("field.csv", damaged(rng, Path("field.csv").read_text()))
    magnet(text)


def matlab_table(rng):
    content = {"x": fields.X[::4], "i": fields.CURRENT[::3]}
    content["s"] = {"force": fields.FORCE[::4, ::3], "flux": fields.LINKAGE[::4, ::3]}
    savemat(stream := io.BytesIO(), content)
    saved("field.mat", damaged_bytes(rng, stream.getvalue()))
    magnet("{file: field.mat, turns: 900}")


def described(text):
    saved("modelDescription.xml", text)
    return describe(Path())


def model_description(rng):
    for variable in described(damaged_xml(rng, rng.choice((FMI2, FMI3)))).variables.values():
        variable.typed(variable.start)
        with suppress(BadInputError):
            quantities.setting("1 m", variable)


def zip_archive(rng):
    method = rng.choice(
        (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED, zipfile.ZIP_BZIP2, zipfile.ZIP_LZMA)
    )
    name = encoded(value(rng, "a/b.txt")).decode() if rng.random() < 0.3 else "a/é.txt"
    data = zipped({"a/": "", name: "text" * 9}, method)
    shutil.rmtree(
        archive.unpacked(saved("a.fmu", damaged_bytes(rng, data) if "é." in name else data))
    )


def ssp_package(rng):
    if not Path("resources").exists():
        names = ("Metric", "Customary", "Gain", "Knobs", "Clock")
        build(*(f"{ssp.BLOCKS}:{name}" for name in names), out="resources")
    files = {
        "SystemStructure.ssd": ssp.STRUCTURE,
        "resources/map.ssm": ssp.MAPPING,
        "resources/my values.ssv": ssp.values(shift='value="4"', room='value="300" unit="K"'),
    }
    chosen = rng.choice((*files, *["SystemStructure.ssd"] * 4))
    for name, text in files.items():
        saved(name, damaged_xml(rng, text) if name == chosen else text)
    resolved("SystemStructure.ssd")


def bench_file(rng):
    text = (FOLDER / "benches" / "x-series.yaml").read_text()
    text += "virtual: {product: usb, counter_start: 5, stalls: [{at: 1 s, for: 1 ms}]}\n"
    read_bench(str(saved("b.yaml", damaged_yaml(rng, text))))


def contactor_file(rng):
    saved("c.yaml", damaged_yaml(rng, (FOLDER / "contactors" / "af370.yaml").read_text()))
    resolved(saved("s.yaml", "format: 1\ncontactor: c.yaml"))


def swept(text, is_sweep=True):
    suite = read_suite(str(saved("w.yaml", text)), Target({}, {}, built=_built), is_sweep)
    for group in suite.groups:
        group.varied(group.count - 1)


def sweep_file(rng):
    swept(damaged_yaml(rng, SWEEP))


def suite_file(rng):
    swept(damaged_yaml(rng, (FOLDER / "suites" / "plc.yaml").read_text()), is_sweep=False)


def fit_file(rng):
    saved("a.csv", LAYOUTS["Keysight"])
    read_fit(saved("f.yaml", damaged_yaml(rng, FIT)))


# The slower the reader, the fewer cases it gets.
CASES = {
    **dict.fromkeys((condition, quantity, text_capture, model_description, zip_archive), 150),
    **dict.fromkeys((binary_capture, workbook, field_table, matlab_table), 60),
    **dict.fromkeys((scenario_file, input_table, ssp_package, bench_file), 25),
    **dict.fromkeys((contactor_file, sweep_file, suite_file, fit_file), 8),
}


@pytest.mark.parametrize("reader", CASES, ids=lambda reader: reader.__name__)
def test_damaged_input_is_read_or_refused(reader):
    @settings(max_examples=CASES[reader])
    @given(st.integers(0, 2**32))
    def check(seed):
        with suppress(BadInputError):
            reader(random.Random(seed))

    check()


def scenario_of(text):
    return resolved(saved("s.yaml", f"format: 1\n{text}"))


def unpacked(data):
    return archive.unpacked(saved("a.fmu", data))


def garbled(method):
    data = zipped({"a": "text" * 99}, method)
    return data[:42] + b"\xff" * 8 + data[50:]


def structure(elements, units=""):
    system = f'<System name="s">{elements}</System><Units>{units}</Units>'
    text = f'<SystemStructureDescription version="1.0">{system}</SystemStructureDescription>'
    return read_draft(str(saved("s.ssd", text)))


def matlab(old, new):
    savemat(stream := io.BytesIO(), {"x": np.arange(3.0), "i": np.arange(3.0)})
    assert old in stream.getvalue()
    saved("field.mat", stream.getvalue().replace(old, new, 1))
    return magnet("{file: field.mat, turns: 1}")


def field(rows, keys=""):
    saved("field.csv", "x,i,force,coenergy\n" + "".join(f"{row}\n" for row in rows))
    return magnet(f"{{file: field.csv, turns: 1, {keys}}}")


def grids(text):
    saved("g.csv", text)
    return magnet("{force: g.csv, flux_linkage: g.csv, turns: 1}")


def driven(table):
    saved("t.csv", table)
    return scenario_of("inputs: t.csv")


def converted(factor):
    variable = described(FMI2.replace('"0.1" offset', f'"{factor}" offset')).variables["x"]
    return quantities.setting("1 m", variable)


# What to call, with what, and the message.
FAULTS = {
    "cycles for a word": (
        swept,
        ["format: 1\ntest: chatter\nset: {criterion: 99 cycles}"],
        "w.yaml:3: .* only a time",
    ),
    "YAML version": (scenario_of, ["set:\n%YAML 9.9\n  a: 1"], "s.yaml: .* give 1.1 or 1.2"),
    "grid of one row": (grids, ["0,1,2,3\n"], "g.csv:1: .* no values"),
    "escape past Unicode": (scenario_of, ['stop: "\\U99999999"'], "s.yaml: not valid YAML"),
    "half a character": (scenario_of, ['description: "\\ud800"'], "s.yaml:2: .* no character"),
    "alias in its anchor": (scenario_of, ["set: &a {x: *a}"], "s.yaml:2: .* its own anchor"),
    "unit of size zero": (quantities.units.parse, ["ym9*ym9"], "too large or too small"),
    "scaled past a double": (
        driven,
        ["time,ecc.supply_voltage [kV]\n0,1e308\n1,1"],
        "t.csv:2: .* too large",
    ),
    "time past a double": (
        driven,
        ["time [h],ecc.supply_level\n0,1\n1e308,1"],
        "t.csv:3: .* too large",
    ),
    "variable without a type": (
        described,
        [FMI2.replace('<Integer start="1" max="3"/>', "")],
        "n has no type",
    ),
    "long reference": (described, [FMI2.replace('ence="2"', f'ence="{2**70}"')], "32 bits"),
    "long item": (described, [FMI2.replace('value="1"', f'value="{10**400}"')], "64 bits"),
    "endless unit": (converted, ["inf"], "no definition"),
    "tiny unit": (converted, ["1e-320"], "units differ by more"),
    "bzip2": (unpacked, [garbled(zipfile.ZIP_BZIP2)], "not a readable zip"),
    "LZMA": (unpacked, [garbled(zipfile.ZIP_LZMA)], "not a readable zip"),
    "name not in UTF-8": (
        unpacked,
        [zipped({"é": ""}).replace("é".encode(), b"\xff\xff")],
        "not a readable zip",
    ),
    "long name": (unpacked, [zipped({"a" * 300: ""})], "not a readable zip"),
    "long source": (
        structure,
        [f'<Elements><Component name="a" source="{"a" * 300}"/></Elements>'],
        "s.ssd:1: .* cannot be opened",
    ),
    "endless unit in an SSP": (
        structure,
        [
            '<Connectors><Connector name="a"><Real unit="u"/></Connector></Connectors>',
            '<Unit name="u"><BaseUnit factor="nan"/></Unit>',
        ],
        "s.ssd:1: .* finite factor",
    ),
    "MATLAB type": (matlab, [b"\x09\0\0\0\x18", b"\x63\0\0\0\x18"], "field.mat: .* unknown type"),
    "MATLAB complex flag": (matlab, [b"\x08\0\0\0\x06\0", b"\x08\0\0\0\x06\x08"], "lacks a part"),
    "huge co-energy": (
        field,
        [[f"{x},{i},1,1e308" for x in (0, 0.01, 0.02) for i in (1, 2)]],
        "too large",
    ),
    "column in superscript": (field, [["0,1,1,1"], "force: ²"], "unknown column"),
}


@pytest.mark.parametrize("fault", FAULTS)
def test_a_fault_is_told(fault):
    read, arguments, message = FAULTS[fault]
    with pytest.raises(BadInputError, match=message):
        read(*arguments)


def test_an_integer_that_starts_at_infinity_has_no_start():
    assert described(FMI2.replace('start="1" max', 'start="inf" max')).variables["n"].start is None


def test_an_empty_array_has_no_elements_however_long_its_other_side():
    empty = f'<Dimension start="0"/><Dimension start="{10**18}"/><Alias'
    assert "y[1]" not in described(FMI3.replace('<Dimension start="2"/><Alias', empty)).variables


def test_text_may_hold_brackets_and_escaped_pairs():
    draft = scenario_of(f'description: "{"[" * 30}\\ud83d\\ude00"').draft
    assert draft.description == "[" * 30 + "\U0001f600"
