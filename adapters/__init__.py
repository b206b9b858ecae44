"""Private. What plugs into the controller socket: firmware, a DAQ device, a virtual one."""
