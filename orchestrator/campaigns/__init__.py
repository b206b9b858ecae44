"""Runs many cases: suites and sweeps, on this machine's cores or on a cluster.

Suite and sweep files come in, and a record of each case goes out. It imports `testing` and the
packages below it.
"""
