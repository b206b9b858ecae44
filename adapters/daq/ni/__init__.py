"""Devices of NI."""
