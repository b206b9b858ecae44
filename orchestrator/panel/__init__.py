"""Serves a live run to a browser.

The page's requests come in, and frames of signals go out. It imports `simulation`, `identification`
and the packages below them.
"""
