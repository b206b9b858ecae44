"""Reads and writes other tools' recordings.

An oscilloscope's or a simulator's file comes in, and channels with units and times go out. It
imports only `files`.
"""
