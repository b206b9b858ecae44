"""The `chil` command.

Arguments come in, and printed results and an exit status go out. It may import every package here.
"""
