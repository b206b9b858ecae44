"""The public functions, with one module for each command.

Plain arguments come in, and the released objects and dictionaries go out. It may import every
package here but `cli`.
"""
