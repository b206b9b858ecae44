"""Private. The back end that wraps a model class with PythonFMU."""
