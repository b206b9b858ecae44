"""Small model descriptions that use many of the features of FMI 2 and FMI 3."""

from places import SUPPORT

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
