"""The program that serves one GGUF file on loopback until its standard input closes.

It reads its settings as a line of JSON, and answers with its address. Tying its life
to the pipe means that it cannot outlive a parent that is killed.
"""

import json
import os
import sys

import xllamacpp

MAX_CONTEXT = 16_384
"""Some models declare a context whose cache alone would fill the machine's memory."""
CACHE_MEBIBYTES = 2048
"""Keeps the agent's conversation while the model plays the user, and so saves reading it again."""


def main() -> None:
    order = json.loads(sys.stdin.readline())
    answer = os.fdopen(os.dup(sys.stdout.fileno()), "w")
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())  # llama.cpp logs to both.
    params = xllamacpp.CommonParams()
    params.model.path = order["path"]
    params.hostnames = ["127.0.0.1"]
    params.api_keys = [order["key"]]
    params.n_ctx = MAX_CONTEXT * order["slots"]
    params.n_parallel = order["slots"]
    params.cache_ram_mib = CACHE_MEBIBYTES
    params.ui = False
    params.verbosity = 1
    params.cpuparams.n_threads = params.cpuparams_batch.n_threads = order["threads"]
    server = xllamacpp.Server(params)
    print(json.dumps(server.listening_address), file=answer, flush=True)
    sys.stdin.read()
    os._exit(0)  # An orderly exit would wait for the reply that is being generated.


if __name__ == "__main__":
    main()
