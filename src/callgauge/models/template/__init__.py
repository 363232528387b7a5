"""Writing a model's prompt with its own chat template, for a server that only completes text."""

from callgauge.models.template.opening import open_templated

__all__ = ["open_templated"]
