"""Calls as each family of open-weights models writes them."""

import json

BAR, LOW = "\uff5c", "\u2581"


def deepseek(name):
    return f"<{BAR}tool {name}{BAR}>".replace(" ", LOW)


def dumps(value):
    return json.dumps(value, ensure_ascii=False)


def plain(value):
    return value if isinstance(value, str) else dumps(value)


def each(form, before="", between="", after=""):
    return lambda calls: before + between.join(form(*call) for call in calls) + after


def pairs(form, arguments):
    return "".join(form.format(key, plain(value)) for key, value in arguments.items())


def item(name, arguments):
    return dumps({"name": name, "arguments": arguments})


def llama(name, arguments):
    return dumps({"name": name, "parameters": arguments})


def python(name, arguments):
    return f"{name}({', '.join(f'{key}={value!r}' for key, value in arguments.items())})"


def gemma(value, quote):
    if isinstance(value, dict):
        return "{" + ",".join(f"{key}:{gemma(one, quote)}" for key, one in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ",".join(gemma(one, quote) for one in value) + "]"
    return quote + value + quote if isinstance(value, str) else dumps(value)


def dsml(name, arguments, tag=f"{BAR}DSML{BAR}"):
    values = "".join(
        f'<{tag}parameter name="{key}" string="{dumps(isinstance(value, str))}">'
        f"{plain(value)}</{tag}parameter>\n"
        for key, value in arguments.items()
    )
    return f'<{tag}invoke name="{name}">\n{values}</{tag}invoke>\n'


def qwen(name, arguments):
    values = pairs("<parameter={}>\n{}\n</parameter>\n", arguments)
    return f"<tool_call>\n<function={name}>\n{values}</function>\n</tool_call>"


def glm(name, arguments):
    values = pairs("<arg_key>{}</arg_key>\n<arg_value>{}</arg_value>\n", arguments)
    return f"<tool_call>{name}\n{values}</tool_call>"


def minimax(name, arguments):
    values = pairs('<parameter name="{}">{}</parameter>\n', arguments)
    return f'<invoke name="{name}">\n{values}</invoke>\n'


def kimi(name, arguments):
    head = f"<|tool_call_begin|>functions.{name}:0<|tool_call_argument_begin|>"
    return f"{head}{dumps(arguments)}<|tool_call_end|>"


def deepseek_calls(form):
    def call(name, arguments):
        inner = form.format(name=name, sep=deepseek("sep"), arguments=dumps(arguments))
        return deepseek("call begin") + inner + deepseek("call end")

    return each(call, deepseek("calls begin"), "\n", deepseek("calls end"))


def harmony(header):
    def call(name, arguments):
        return f"{header.format(name)}<|message|>{dumps(arguments)}<|call|>"

    return each(call, between="<|start|>assistant")


def gemma_calls(opening, quote, closing):
    return each(lambda name, arguments: f"{opening}call:{name}{gemma(arguments, quote)}{closing}")


MARKED = [
    ("hermes", each(lambda *call: f"<tool_call>\n{item(*call)}\n</tool_call>", between="\n")),
    ("qwen3_coder", each(qwen, between="\n")),
    ("glm45", each(glm, between="\n")),
    ("minimax_m2", each(minimax, "<minimax:tool_call>\n", "", "</minimax:tool_call>")),
    ("llama3_json", each(llama, "<|python_tag|>", "; ")),
    ("llama3_json", each(lambda name, values: f"<function={name}>{dumps(values)}</function>")),
    ("mistral", each(item, "[TOOL_CALLS] [", ", ", "]")),
    ("mistral", each(lambda name, values: f"[TOOL_CALLS]{name}[ARGS]{dumps(values)}")),
    ("mistral", each(lambda name, values: f"[TOOL_CALLS]{name}[CALL_ID]a1[ARGS]{dumps(values)}")),
    ("granite", each(item, "<|tool_call|>[", ", ", "]")),
    ("granite", each(item, "<tool_call>[", ", ", "]")),
    ("phi4_mini_json", each(item, "<|tool_call|>[", ", ", "]<|/tool_call|>")),
    ("phi4_mini_json", each(item, "functools[", ", ", "]")),
    ("jamba", each(item, "<tool_calls>[", ", ", "]</tool_calls>")),
    ("nemotron_json", each(item, "<TOOLCALL>[", ", ", "]</TOOLCALL>")),
    ("pythonic", each(python, "<|python_start|>[", ", ", "]<|python_end|>")),
    ("kimi_k2", each(kimi, "<|tool_calls_section_begin|>", "", "<|tool_calls_section_end|>")),
    ("deepseek_v3", deepseek_calls("function{sep}{name}\n```json\n{arguments}\n```")),
    ("deepseek_v31", deepseek_calls("{name}{sep}{arguments}")),
    ("deepseek_v32", each(dsml, f"<{BAR}DSML{BAR}tool_calls>", "", f"</{BAR}DSML{BAR}tool_calls>")),
    ("openai", harmony("<|channel|>commentary to=functions.{} <|constrain|>json")),
    ("openai", harmony(" to=functions.{}<|channel|>commentary json")),
    ("functiongemma", gemma_calls("<start_function_call>", "<escape>", "<end_function_call>")),
    ("gemma4", gemma_calls("<|tool_call>", '<|"|>', "<tool_call|>")),
]
BARE = [
    ("llama3_json", each(llama, between="; ")),
    ("xlam", each(item, "[", ", ", "]")),
    ("xlam", each(item, "```\n[", ", ", "]\n```")),
    ("pythonic", each(python, "[", ", ", "]")),
]
