"""The leaderboard's own figures."""

from callgauge.core.suite import Published

_SOURCE = "Galileo's Agent Leaderboard v1, February 2025: its own rubric, with GPT-4o as the judge"
_SCORES = {
    "gemini-2.0-flash-001": 0.938,
    "gpt-4o-2024-11-20": 0.900,
    "gemini-1.5-flash": 0.895,
    "gemini-1.5-pro": 0.885,
    "o1-2024-12-17": 0.876,
    "o3-mini-2025-01-31": 0.847,
    "mistral-small-2501": 0.832,
    "gpt-4o-mini": 0.832,
    "qwen2.5-72b-instruct": 0.817,
    "mistral-large-2411": 0.810,
    "claude-3-5-sonnet-20241022": 0.801,
    "Llama-3.3-70B-Instruct-Turbo": 0.774,
    "claude-3-5-haiku-20241022": 0.765,
    "mistral-small-2409": 0.750,
    "ministral-8b-2410": 0.689,
    "Meta-Llama-3.1-8B-Instruct-Turbo": 0.678,
    "open-mistral-nemo-2407": 0.661,
}

PUBLISHED = [Published(model, {"tsq": score}, _SOURCE) for model, score in _SCORES.items()]
