"""Writes a system and its scenario as one Modelica package, around the blocks of its models."""
