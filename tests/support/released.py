"""The model that the run files in `tests/store/released/0.2.0` were made with."""

from tests.support.server import completion

_FILE_CHORES = [
    [("ls", '{"a": true}')],
    "Listed.",
    [("cd", '{"folder": "workspace"}')],
    [("mv", '{"source": "log.txt", "destination": "archive"}')],
    "Moved.",
    [("cd", '{"folder": "archive"}'), ("grep", '{"file_name": "log.txt", "pattern": "Error"}')],
    "Found.",
    [("tail", '{"file_name": "log.txt", "lines": 20}')],
    "Shown.",
]
_REFUND = [[("calculate", '{"expression": "1000 + 250"}')], "The refund is 1250."]


def answer(seen):
    """It fails the shop's task `other`, and passes all else."""
    messages = seen.body["messages"]
    step = sum(message["role"] == "assistant" for message in messages)
    match {tool["function"]["name"] for tool in seen.body["tools"]}:
        case names if "get_order" in names:
            is_order = "order" in messages[-1]["content"]
            reply = [("get_order", '{"order_id": 17}')] if is_order else "Hello."
        case names if "calculate" in names:
            reply = _REFUND[step - 1]  # The greeting is not the model's.
        case _:
            reply = _FILE_CHORES[step]
    return completion(reply) if isinstance(reply, str) else completion(calls=reply)
