"""Answers of a scripted judge."""

import json

from tests.support.server import completion


def poll(verdict, reasoning="Because."):
    return completion(json.dumps({"reasoning": reasoning, "verdict": verdict}))


def by_model(server, **answers):
    """Let each model name give its answers in order, and then the last one for ever."""
    queues = {name: list(some) for name, some in answers.items()}

    def answer(seen):
        queue = queues[seen.body["model"]]
        return queue.pop(0) if len(queue) > 1 else queue[0]

    server.answer = answer


def asked(server, model):
    return [seen.body for seen in server.seen if seen.body["model"] == model]
