<?xml version="1.0" encoding="UTF-8"?>
<fmiModelDescription fmiVersion="3.0" modelName="foreign3" instantiationToken="3">
  <CoSimulation modelIdentifier="foreign3" hasEventMode="true" canHandleVariableCommunicationStepSize="true"/>
  <DefaultExperiment stopTime="0.01" stepSize="0.002"/>
  <ModelVariables>
    <Float64 name="time" valueReference="0" causality="independent"/>
    <UInt64 name="n" valueReference="12" causality="structuralParameter" start="2"/>
    <Int32 name="mode" valueReference="9" causality="structuralParameter" start="0"/>
    <Float64 name="A" valueReference="1" causality="parameter" variability="tunable" start="1 2 3 4">
      <Dimension valueReference="12"/><Dimension start="2"/>
    </Float64>
    <Float64 name="u" valueReference="2" causality="input" start="1"><Dimension start="2"/></Float64>
    <Float64 name="y" valueReference="3" causality="output"><Dimension start="2"/><Alias name="product"/></Float64>
    <Float64 name="longest_step" valueReference="4" causality="parameter" start="1e9"/>
    <Float64 name="end_time" valueReference="5" causality="parameter" start="1e9"/>
    <Int32 name="ticks" valueReference="6" causality="output"/>
    <Int32 name="steps" valueReference="7" causality="output"/>
    <Int32 name="text_size" valueReference="8" causality="output"/>
    <String name="label" valueReference="10" causality="parameter"><Start value=""/></String>
    <Binary name="blob" valueReference="11" causality="parameter"><Start value=""/></Binary>
    <Float32 name="Float32_in" valueReference="20" causality="input" start="0"/>
    <Float32 name="Float32_out" valueReference="21" causality="output"/>
    <Boolean name="Boolean_in" valueReference="22" causality="input" start="false"/>
    <Boolean name="Boolean_out" valueReference="23" causality="output"/>
    <Int8 name="Int8_in" valueReference="24" causality="input" start="0"/>
    <Int8 name="Int8_out" valueReference="25" causality="output"/>
    <UInt8 name="UInt8_in" valueReference="26" causality="input" start="0"/>
    <UInt8 name="UInt8_out" valueReference="27" causality="output"/>
    <Int16 name="Int16_in" valueReference="28" causality="input" start="0"/>
    <Int16 name="Int16_out" valueReference="29" causality="output"/>
    <UInt16 name="UInt16_in" valueReference="30" causality="input" start="0"/>
    <UInt16 name="UInt16_out" valueReference="31" causality="output"/>
    <Int32 name="Int32_in" valueReference="32" causality="input" start="0"/>
    <Int32 name="Int32_out" valueReference="33" causality="output"/>
    <UInt32 name="UInt32_in" valueReference="34" causality="input" start="0"/>
    <UInt32 name="UInt32_out" valueReference="35" causality="output"/>
    <Int64 name="Int64_in" valueReference="36" causality="input" start="0"/>
    <Int64 name="Int64_out" valueReference="37" causality="output"/>
    <UInt64 name="UInt64_in" valueReference="38" causality="input" start="0"/>
    <UInt64 name="UInt64_out" valueReference="39" causality="output"/>
  </ModelVariables>
  <ModelStructure/>
</fmiModelDescription>
