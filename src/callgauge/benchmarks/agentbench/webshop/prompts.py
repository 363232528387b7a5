"""The instructions, the paper's example and the tools."""

import ast
from pathlib import Path

from callgauge.benchmarks.agentbench import upstream
from callgauge.benchmarks.agentbench.prompts import Prompts, Texts
from callgauge.sources import literals

_PINS = upstream.pinned(Path(__file__).with_name("upstream.sha256"))
_FC = _PINS["fc/src/server/tasks/webshop/task.py"]
_PAPER = _PINS["paper/src/server/tasks/webshop/__init__.py"]
TOOL_FILE = _PINS["fc/configs/tasks/webshop.yaml"]


def extract(fc: bytes, paper: bytes) -> Texts:
    texts = {"system": literals.constants(fc)["prompt_with_max_turn"]}
    for node in ast.walk(ast.parse(fc)):
        match node:
            case ast.Assign([ast.Name("observation")], ast.Constant(str(text))):
                texts["no_call"] = text
            case ast.keyword("content", ast.JoinedStr([ast.Constant(str(text))])):
                texts["bad_call"] = text
    texts["opening"] = [literals.constants(paper)["prompt"]]
    for node in ast.walk(ast.parse(paper)):
        match node:
            case ast.Dict([_, ast.Constant("content")], [_, ast.Constant(str(text))]):
                texts["opening"].append(text)
    return texts


PROMPTS = Prompts(Path(__file__).with_name("prompts.toml"), [_FC, _PAPER], extract)
