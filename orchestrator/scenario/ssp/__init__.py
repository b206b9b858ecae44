"""Reads an SSP 1.0 or 2.0 package as a scenario, with its nested systems flattened."""
