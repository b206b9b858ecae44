"""Private. The back end that writes a model as Modelica."""
