"""The program on invented tasks, so that its real loaders and scorers run without upstream's data.

`invented.yaml` is written out as a mirror. The program runs in a process and with a cache of its
own, where pins are not verified, so nothing invented can reach another test or a real run.
"""

import json
import os
import subprocess
import sys
from importlib import metadata
from pathlib import Path

import yaml

FILES = Path(__file__).with_suffix(".yaml")


def write_mirror(folder):
    for name, content in yaml.safe_load(FILES.read_text("utf-8")).items():
        if name.startswith("x-"):  # It only holds anchors.
            continue
        (file := folder / name).parent.mkdir(parents=True, exist_ok=True)
        file.write_text(_text(content), "utf-8")


def _text(content):
    match content:
        case str():
            return content
        case {"lines": lines}:
            return "".join(f"{json.dumps(line)}\n" for line in lines)
        case {"pddl_problem": _}:
            return json.dumps(content | _house_rules())
    return json.dumps(content)


def _house_rules():
    """A game carries ALFWorld's rules and grammar. These are the installed package's."""
    try:
        data = metadata.distribution("alfworld").locate_file("alfworld/data")
    except metadata.PackageNotFoundError:
        return {}
    files = {"pddl_domain": "alfred.pddl", "grammar": "alfred.twl2"}
    return {key: (data / name).read_text("utf-8") for key, name in files.items()}


def settings(folder):
    """The variables for `COMMAND`."""
    from callgauge.sources import cache_folder

    write_mirror(folder / "mirror")
    (folder / "cache").mkdir()
    if (built := cache_folder() / "sandbox").exists():
        (folder / "cache" / "sandbox").symlink_to(built)
    return {"CALLGAUGE_MIRROR": str(folder / "mirror"), "CALLGAUGE_CACHE": str(folder / "cache")}


COMMAND = [sys.executable, "-P", __file__]


def cli(folder, *arguments, **variables):
    env = os.environ | settings(folder) | variables
    command = [*COMMAND, *map(str, arguments)]
    return subprocess.run(command, env=env, capture_output=True, encoding="utf-8", timeout=240)


def refuse(download, target):
    raise OSError("no network in tests")


if __name__ == "__main__":
    from callgauge.cli import main
    from callgauge.sources import Download, cache

    cache._verify, Download.save = lambda *given: None, refuse
    main()
