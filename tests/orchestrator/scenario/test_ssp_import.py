import shutil
import zipfile
from pathlib import Path

import pytest
from foreign import edited
from pytest import approx
from ssp_samples import BLOCKS, MAPPING, SPACES, STRUCTURE, inline, values

from contactor_hil import BadInputError, build, export, run


@pytest.fixture(scope="module")
def resources(tmp_path_factory):
    folder = tmp_path_factory.mktemp("resources")
    build(
        *(f"{BLOCKS}:{name}" for name in ("Metric", "Customary", "Gain", "Knobs", "Clock")),
        out=folder,
    )
    (folder / "my values.ssv").write_text(values(shift='value="4"', room='value="300" unit="K"'))
    (folder / "map.ssm").write_text(MAPPING)
    return folder


@pytest.fixture
def package(resources):
    def write_package(old="", new="", encoding="utf-8"):
        assert old in STRUCTURE
        shutil.copytree(resources, "folder/resources", dirs_exist_ok=True)
        Path("folder/SystemStructure.ssd").write_text(STRUCTURE.replace(old, new), encoding)
        return Path(shutil.make_archive("package", "zip", "folder")).rename("package.ssp")

    return write_package


@pytest.mark.exercises_c
@pytest.mark.parametrize("name", ["package.ssp", "folder", "folder/SystemStructure.ssd"])
def test_nesting_bindings_mappings_and_transformations(package, scenario, name):
    package(encoding="utf-16")
    result = run(scenario(f"system: {name}\nstep: 1\nrecord: {{signals: ['*']}}"))
    last = {name: values[-1] for name, values in result.signals.items()}
    assert last["time"] == 3
    # 0.25 m is 2.5 hands, doubled, plus one; the outer gain wins; the bias is mapped and scaled.
    assert last["inner-part_g.y"] == approx(3 * 6 + 40)
    assert (last["sink.length"], last["sink.temperature"]) == approx((255, 26.85))
    assert last["inner-part_k.seen"] == approx(20)
    assert list(result.signals["inner-part_k.count"]) == [0, 50, 2, 3]
    assert "SSP parameters that match nothing: nowhere." in result.summary["notes"]


def test_a_value_without_a_unit_is_in_its_connectors(package):
    connector = (
        '<ssd:Connector name="fixed" kind="parameter"><ssc:Real unit="hand"/></ssd:Connector>'
    )
    bindings = f"""<ssd:ParameterBindings>{inline(fixed='value="5"')}</ssd:ParameterBindings>"""
    content = f"<ssd:Connectors>{connector}</ssd:Connectors>{bindings}"
    file = package('Knobs.fmu"/>', f'Knobs.fmu">{content}</ssd:Component>')
    components = run(file, stop="1 ms").summary["run"]["components"]
    assert components["inner-part_k"]["parameters"]["fixed"] == 0.5


def test_what_flattening_loses_is_noted(package):
    ports = '<ssd:Connector name="T" kind="input"/><ssd:Connector name="L" kind="output"/>'
    scaled = '><ssc:LinearTransformation factor="2"/></ssd:Connection>'
    file = package(
        "</ssd:Connections>\n</ssd:System>",
        f"""<ssd:Connection startConnector="T" endElement="sink" endConnector="temperature"{scaled}
        <ssd:Connection startElement="source" startConnector="length" endConnector="L"{scaled}
        </ssd:Connections><ssd:Connectors>{ports}</ssd:Connectors></ssd:System>""",
    )
    notes = " ".join(export(file, "again.ssp"))
    assert "input 'T' is not kept, nor its transformations: set sink.temperature" in notes
    assert "output 'L' is not kept" in notes
    notes = " ".join(
        run(package('prefix="site_"', 'prefix="sight_"'), stop="1 ms").summary["notes"]
    )
    assert "site_shift (a mapping's source)" in notes


def test_a_package_inside_a_package(package):
    with zipfile.ZipFile("outer.ssp", "w") as outer:
        outer.write(package(), "resources/inner.ssp")
        outer.writestr(
            "SystemStructure.ssd",
            f"""<ssd:SystemStructureDescription version="1.0" name="outer" {SPACES}>
            <ssd:System name="root"><ssd:Elements>
            <ssd:Component name="a" source="resources/inner.ssp" type="application/x-ssp-package"/>
            </ssd:Elements></ssd:System></ssd:SystemStructureDescription>""",
        )
    assert run("outer.ssp", stop="1 ms").signals["a_inner-part_g.y"][-1] == approx(58)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('version="2.0"', 'version="7.0"', ":1: SSP version '7.0' is unknown"),
        ("</ssd:System>\n<ssd:Units>", "<ssd:Units>", "not valid XML"),
        ("resources/Metric.fmu", "../../Metric.fmu", ":11: .*outside the package"),
        ("resources/Metric.fmu", "http://localhost/m.fmu", "must be a relative path"),
        ("resources/Metric.fmu", "resources/Gone.fmu", "does not exist"),
        ('name="sink"', 'name="source"', "two elements are named 'source'"),
        ('startConnector="steps"', 'startConnector="stesp"', "Did you mean 'steps'"),
        ('"sink" startConnector="length"', '"clock" startConnector="seconds"', "both ends .* send"),
        ('"source" endConnector="length"', '"source" endConnector="temperature"', "K cannot be"),
        ('factor="2"', 'factor="two"', "factor='two' is not a number"),
        ('value="2" unit="kV"', 'value="20" unit="kV"', "above the maximum"),
        (
            'source="resources/Clock.fmu"',
            'source="SystemStructure.ssd" type="application/x-ssp-definition"',
            "nest deeper",
        ),
    ],
)
def test_a_bad_package(package, old, new, message):
    with pytest.raises(BadInputError, match=f"package.ssp/SystemStructure.ssd.*{message}"):
        run(package(old, new))


def last_bias(file):
    return run(file, step=1).signals["inner-part_g.y"][-1]


def test_a_blank_mapping_entry_and_a_unit_in_brackets_change_nothing(package, resources):
    usual = last_bias(package())
    assert last_bias(package('unit="kV"', 'unit="[kV]"')) == usual
    blank = '<ssm:MappingEntry source="" target="sink.length"/></ssm:ParameterMapping>'
    Path("folder/resources/map.ssm").write_text(MAPPING.replace("</ssm:ParameterMapping>", blank))
    assert last_bias("folder") == usual


def test_a_calculated_parameter_can_feed_a_parameter(package, foreign_fmu):
    package()
    old = 'name="onset" valueReference="2" causality="parameter"'
    edited(foreign_fmu, "folder/resources/f.fmu", old, old.replace('"par', '"calculatedPar'))
    elements = "".join(
        f'<ssd:Component name="{name}" source="resources/{name}.fmu"/>' for name in ("Gain", "f")
    )
    Path("folder/SystemStructure.ssd").write_text(
        f"""<ssd:SystemStructureDescription version="1.0" name="s" {SPACES}><ssd:System name="s">
        <ssd:Elements>{elements}</ssd:Elements><ssd:Connections><ssd:Connection startElement="f"
        startConnector="onset" endElement="Gain" endConnector="bias"/></ssd:Connections>
        </ssd:System></ssd:SystemStructureDescription>"""
    )
    assert run("folder", step=1e-3, stop=2e-3).signals["Gain.y"].tolist() == [0.005] * 3
