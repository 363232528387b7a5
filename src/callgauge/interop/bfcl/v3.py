"""Which tasks of BFCL v3 are still the same in v4.

The list comes from comparing v4's questions and functions with each revision of v3's data since
mid-December 2024. Before that, hundreds of the live tasks were different.
"""

RENAMED = {"simple": "simple_python", "java": "simple_java", "javascript": "simple_javascript"}

_CHANGED = {
    "irrelevance": ("7", "232"),
    "live_multiple": ("44-17-0", "945-196-3"),
    "live_relevance": tuple(f"{n}-{n}-0" for n in (3, 4, 5, 6, 13, 14, 15)),
    "live_simple": ("137-90-0", "138-91-0", "205-116-13"),
    "parallel": ("84", "102", "170", "195"),
    "simple_javascript": ("3",),
}


def in_v4(task: str) -> str | None:
    """The id that the task would have in v4, or None if the model was shown something else."""
    category, _, number = task.rpartition("_")
    category = RENAMED.get(category, category)
    # Each multi-turn task has a tool whose document changed, and nearly half differ otherwise.
    if category.startswith("multi_turn") or number in _CHANGED.get(category, ()):
        return None
    return f"{category}_{number}"
