"""Private. Writes a system as SSP, as one FMU or as Modelica."""
