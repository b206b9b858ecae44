"""The files of an SSP with a nested system, parameter bindings and transformations."""

from places import SUPPORT

BLOCKS = SUPPORT / "blocks.py"
SPACES = " ".join(
    f'xmlns:{prefix}="http://ssp-standard.org/SSP1/SystemStructure{name}"'
    for prefix, name in (
        ("ssd", "Description"),
        ("ssc", "Common"),
        ("ssv", "ParameterValues"),
        ("ssm", "ParameterMapping"),
    )
)


def values(**parameters):
    listed = "".join(
        f'<ssv:Parameter name="{name}"><ssv:Real {value}/></ssv:Parameter>'
        for name, value in parameters.items()
    )
    parameter_set = f'<ssv:ParameterSet version="1.0" name="p" {SPACES}>'
    return f"{parameter_set}<ssv:Parameters>{listed}</ssv:Parameters></ssv:ParameterSet>"


def inline(**parameters):
    holder = f"<ssd:ParameterValues>{values(**parameters)}</ssd:ParameterValues>"
    return f"<ssd:ParameterBinding>{holder}</ssd:ParameterBinding>"


STRUCTURE = f"""<ssd:SystemStructureDescription version="2.0" name="nested" {SPACES}>
<ssd:System name="root">
<ssd:ParameterBindings>
  {inline(**{"inner-part.g.gain": 'value="3"', "inner-part.level": 'value="2" unit="kV"'})}
  <ssd:ParameterBinding source="resources/my%20values.ssv" prefix="site_">
    <ssd:ParameterMapping source="resources/map.ssm"/>
  </ssd:ParameterBinding>
  {inline(nowhere='value="1"')}
</ssd:ParameterBindings>
<ssd:Elements>
  <ssd:Component name="source" source="resources/Metric.fmu"/>
  <ssd:Component name="sink" source="resources/Customary.fmu"/>
  <ssd:Component name="clock" source="resources/Clock.fmu"/>
  <ssd:System name="inner-part">
    <ssd:Connectors>
      <ssd:Connector name="in" kind="input"><ssc:Real unit="hand"/></ssd:Connector>
      <ssd:Connector name="count" kind="input"><ssc:Integer/></ssd:Connector>
      <ssd:Connector name="level" kind="parameter"><ssc:Real unit="V"/></ssd:Connector>
    </ssd:Connectors>
    <ssd:Elements>
      <ssd:Component name="g" source="resources/Gain.fmu">
        <ssd:ParameterBindings>{inline(gain='value="7"', u='value="9"')}</ssd:ParameterBindings>
      </ssd:Component>
      <ssd:Component name="k" source="resources/Knobs.fmu"/>
    </ssd:Elements>
    <ssd:Connections>
      <ssd:Connection startElement="g" startConnector="u" endConnector="in" suppressUnitConversion="true">
        <ssc:LinearTransformation offset="1"/>
      </ssd:Connection>
      <ssd:Connection startConnector="level" endElement="k" endConnector="level">
        <ssc:LinearTransformation factor="0.01"/>
      </ssd:Connection>
      <ssd:Connection startConnector="count" endElement="k" endConnector="count">
        <ssc:IntegerMappingTransformation><ssc:MapEntry source="1" target="50"/></ssc:IntegerMappingTransformation>
      </ssd:Connection>
    </ssd:Connections>
  </ssd:System>
</ssd:Elements>
<ssd:Connections>
  <ssd:Connection startElement="source" startConnector="length" endElement="inner-part" endConnector="in">
    <ssc:LinearTransformation factor="2"/>
  </ssd:Connection>
  <ssd:Connection startElement="clock" startConnector="steps" endElement="inner-part" endConnector="count"/>
  <ssd:Connection startElement="sink" startConnector="length" endElement="source" endConnector="length">
    <ssc:LinearTransformation offset="5"/>
  </ssd:Connection>
</ssd:Connections>
</ssd:System>
<ssd:Units><ssc:Unit name="hand"><ssc:BaseUnit m="1" factor="0.1"/></ssc:Unit></ssd:Units>
<ssd:DefaultExperiment stopTime="3"/>
</ssd:SystemStructureDescription>"""  # noqa: E501
MAPPING = f"""<ssm:ParameterMapping version="1.0" {SPACES}>
<ssm:MappingEntry source="site_shift" target="inner-part.g.bias">
  <ssc:LinearTransformation factor="10"/>
</ssm:MappingEntry>
<ssm:MappingEntry source="site_room" target="sink.temperature"/>
</ssm:ParameterMapping>"""
