VERSION = "0.1.0"
TOOL = f"contactor-hil {VERSION}"
