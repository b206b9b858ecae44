"""Where the tests find the checkout and their own files."""

from pathlib import Path

SUPPORT = Path(__file__).parent
RELEASED = SUPPORT.parent / "released"
ROOT = SUPPORT.parent.parent
