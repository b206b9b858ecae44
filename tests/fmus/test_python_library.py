"""The copy of the models that a PythonFMU carries, for machines without contactor-hil."""

import subprocess
import sys
import zipfile

from contactor_hil import build


def test_the_copy_is_complete(tmp_path):
    (fmu,) = build("controller", backend="python")
    with zipfile.ZipFile(fmu) as archive:
        archive.extractall(tmp_path / "fmu")
    code = "from contactor_hil import models; models.Mechanics2().start(); print(models.__file__)"
    # These flags hide PYTHONPATH and every installed package.
    command = [sys.executable, "-E", "-S", "-c", code]
    library = tmp_path / "fmu" / "resources" / "library"
    assert subprocess.check_output(command, cwd=library, text=True).startswith(str(library))
