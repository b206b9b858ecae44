<?xml version="1.0" encoding="UTF-8"?>
<fmiModelDescription fmiVersion="2.0" modelName="foreign" guid="{1}" description="[red]&lt;i&gt;">
  <CoSimulation modelIdentifier="foreign" canBeInstantiatedOnlyOncePerProcess="true"/>
  <UnitDefinitions>
    <Unit name="furlong_of_ours"><BaseUnit m="1" factor="200"/></Unit>
  </UnitDefinitions>
  <TypeDefinitions>
    <SimpleType name="Length"><Real unit="furlong_of_ours" min="0"/></SimpleType>
    <SimpleType name="Trouble">
      <Enumeration>
        <Item name="nothing" value="0"/><Item name="crash" value="1"/><Item name="hang" value="2"/>
        <Item name="error" value="3"/><Item name="end" value="4"/><Item name="discard" value="5"/>
        <Item name="warn" value="6"/><Item name="print" value="7"/><Item name="abandon" value="8"/>
      </Enumeration>
    </SimpleType>
  </TypeDefinitions>
  <DefaultExperiment stopTime="0.01" stepSize="0.001"/>
  <ModelVariables>
    <ScalarVariable name="u" valueReference="0" causality="input"><Real declaredType="Length" start="3"/></ScalarVariable>
    <ScalarVariable name="body.y[1,2]" valueReference="1" causality="output"><Real declaredType="Length"/></ScalarVariable>
    <ScalarVariable name="trouble_time" valueReference="2" causality="parameter" variability="fixed"><Real start="0.005"/></ScalarVariable>
    <ScalarVariable name="onset" valueReference="2" causality="parameter" variability="fixed"><Real start="0.005"/></ScalarVariable>
    <ScalarVariable name="trouble" valueReference="0" causality="parameter" variability="fixed"><Enumeration declaredType="Trouble" start="0"/></ScalarVariable>
    <ScalarVariable name="label" valueReference="0" causality="parameter" variability="fixed"><String start=""/></ScalarVariable>
    <ScalarVariable name="&lt;/script&gt;&lt;img src=x onerror=document.title=1&gt;" valueReference="1" causality="output" variability="discrete"><Integer/></ScalarVariable>
  </ModelVariables>
  <ModelStructure><Outputs><Unknown index="2"/><Unknown index="7"/></Outputs></ModelStructure>
</fmiModelDescription>
