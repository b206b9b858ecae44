"""The example firmware under a main loop, with all that a project can declare."""

from pathlib import Path

from contactor_hil.orchestrator.files.shipped import EXAMPLE_FIRMWARE

FOLDER = Path(__file__).parent / "c"
LOOPED_FILES = {
    "firmware.yaml": """format: 1
sources: [looped.c, control.c]
main: main
interrupts: {firmware_tick: 100 us}
pins: {aux_closed: input, stall: input, fault_led: output}
analog: {temperature_mon: input}
nvm: 2
nvm_file: start.bin
watch: [state.mode, boots]
""",
    "start.bin": "\x28",
    "looped.h": "#define STALLS false\n",
    "looped.c": (FOLDER / "looped.c").read_text(),
    "control.c": EXAMPLE_FIRMWARE.read_text(),
}


def looped_project(folder, stalls="false"):
    """Writes the project. It starves its watchdog while the C expression `stalls` holds."""
    for name, text in LOOPED_FILES.items():
        (folder / name).write_text(text.replace("STALLS false", f"STALLS ({stalls})"))
    return folder / "firmware.yaml"
