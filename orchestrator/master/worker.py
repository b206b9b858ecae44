"""The process that the C loop and the FMUs run in, so that a crash takes nothing else with it.

It reads `(function, arguments)` requests and answers each when the call returns. Everything
else crosses through shared memory.
"""

import ctypes
import mmap
import os
import pickle
import queue
import sys
import threading
from ctypes import c_char_p, c_double, c_int64, c_void_p
from typing import Any, BinaryIO

_PARAMETERS: dict[str, tuple[Any, ...]] = {
    "advance": (c_int64, c_int64, c_int64, c_double),
    "set": (c_int64, c_double),
    "watch": (c_int64,),
    "finish": (),
    "close": (),
}


def _listen(source: BinaryIO, requests: "queue.SimpleQueue[tuple[str, tuple[Any, ...]]]") -> None:
    try:
        while True:
            requests.put(pickle.load(source))
    finally:
        # The supervisor is gone, or done: never outlive it, even in the middle of a step.
        os._exit(0)


def serve(library_path: str, memory_name: str, size: int) -> None:
    source, replies = os.fdopen(os.dup(0), "rb"), os.dup(1)
    # What an FMU prints or reads must not touch the two pipes.
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    if sys.platform == "win32":
        memory = mmap.mmap(-1, size, tagname=memory_name)
    else:
        memory = mmap.mmap(int(memory_name), size)
    shared = ctypes.addressof(ctypes.c_char.from_buffer(memory))

    library = ctypes.CDLL(library_path)
    library.chil_open.argtypes = (c_char_p, c_int64, c_void_p, c_int64, c_char_p)
    library.chil_open.restype = c_void_p
    functions = {name: library[f"chil_{name}"] for name in _PARAMETERS}
    for name, function in functions.items():
        function.argtypes, function.restype = (c_void_p, *_PARAMETERS[name]), None

    requests: queue.SimpleQueue[tuple[str, tuple[Any, ...]]] = queue.SimpleQueue()
    threading.Thread(target=_listen, args=(source, requests), daemon=True).start()
    master = None
    while True:
        name, arguments = requests.get()
        if name == "open":
            master = library.chil_open(arguments[0], len(arguments[0]), shared, size, b"")
        else:
            functions[name](master, *arguments)
        os.write(replies, b".")


if __name__ == "__main__":
    serve(sys.argv[1], sys.argv[2], int(sys.argv[3]))
