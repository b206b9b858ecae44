"""Builds FMUs that were not made by our exporter."""

import subprocess
import zipfile
from pathlib import Path

import fmpy

from contactor_hil.fmus import toolchain
from contactor_hil.fmus.platforms import HOST

C = Path(__file__).parent / "c"


def build_foreign_fmu(folder):
    library = toolchain.shared_library({"foreign.c": (C / "foreign.c").read_text()}, "foreign.c")
    file = folder / "foreign.fmu"
    with zipfile.ZipFile(file, "w") as archive:
        archive.write(C / "foreign.xml", "modelDescription.xml")
        # With backslashes, as some Windows tools write them.
        name = f"binaries\\{HOST.fmi2_name}\\foreign{library.suffix}"
        archive.writestr(name, library.read_bytes())
    return file


def shared_object(source, name, *options):
    """Compiled in the working folder, where later ones can link to it."""
    Path("part.c").write_text(source)
    headers = Path(fmpy.__file__).parent / "c-code"
    command = ["gcc", "-shared", "-fPIC", f"-I{headers}", "part.c", "-o", name, "-L.", *options]
    subprocess.run(command, check=True)
    return Path(name).read_bytes()


def foreign_variant(name, *replacements, options=(), files=()):
    """The FMU of foreign.c with text replaced in it: old, new, old, new..."""
    source = (C / "foreign.c").read_text()
    for old, new in zip(replacements[::2], replacements[1::2], strict=True):
        assert old in source, old
        source = source.replace(old, new)
    with zipfile.ZipFile(name, "w") as archive:
        archive.write(C / "foreign.xml", "modelDescription.xml")
        archive.writestr("binaries/linux64/foreign.so", shared_object(source, "part.so", *options))
        for entry, content in dict(files).items():
            archive.writestr(entry, content)
    return name


def build_source_fmu(folder):
    """An FMI 3 FMU without any binary."""
    file = folder / "foreign3.fmu"
    with zipfile.ZipFile(file, "w") as archive:
        archive.write(C / "foreign3.xml", "modelDescription.xml")
        archive.write(C / "foreign3.c", "sources/code/foreign3.c")
        archive.writestr(
            "sources/buildDescription.xml",
            """<fmiBuildDescription fmiVersion="3.0"><BuildConfiguration modelIdentifier="foreign3">
            <SourceFileSet><SourceFile name="code/foreign3.c"/>
            <PreprocessorDefinition name="TICK" value="0.0025"/></SourceFileSet>
            </BuildConfiguration></fmiBuildDescription>""",
        )
    return file


def edited(source, target, *replacements):
    """A copy of an FMU with text replaced in its model description: old, new, old, new..."""

    def change(files):
        text = files["modelDescription.xml"].decode()
        for old, new in zip(replacements[::2], replacements[1::2], strict=True):
            assert old in text, old
            text = text.replace(old, new)
        files["modelDescription.xml"] = text.encode()

    return repacked(source, Path(target), change)


def repacked(source, target, change):
    """A copy of an FMU. `change` takes and edits the dictionary of its files."""
    with zipfile.ZipFile(source) as archive:
        files = {name: archive.read(name) for name in archive.namelist()}
    change(files)
    with zipfile.ZipFile(target, "w") as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return target
