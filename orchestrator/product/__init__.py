"""Describes the contactor: its file, its field tables, and the metrics that are measured on it.

A contactor file comes in, and values and tables for the models go out. It imports `files` and
`captures`.
"""
