"""Private. The live panel: a real-time run, its server and its page."""
