"""llama.cpp's own server on loopback, set up as users set it up, well or badly."""

import json
import os
import subprocess
import sys
import tempfile
from contextlib import contextmanager


@contextmanager
def llama_server(weights, **settings):
    """Its base URL. The settings are those of llama.cpp's `common_params`."""
    command = [sys.executable, "-P", __file__, str(weights), json.dumps(settings)]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with tempfile.TemporaryFile() as log, subprocess.Popen(command, stderr=log, **pipes) as server:
        address = server.stdout.readline().decode().strip()
        assert address, log.seek(0) or log.read().decode()
        yield f"{address}/v1"


def main():
    import xllamacpp

    answer = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)
    params = xllamacpp.CommonParams()
    params.model.path, params.hostnames, params.ui = sys.argv[1], ["127.0.0.1"], False
    params.cpuparams.n_threads = params.cpuparams_batch.n_threads = 1
    params.cache_ram_mib = 0
    for name, value in json.loads(sys.argv[2]).items():
        setattr(params, name, value)
    server = xllamacpp.Server(params)
    print(server.listening_address, file=answer, flush=True)
    sys.stdin.read()
    os._exit(0)


if __name__ == "__main__":
    main()
