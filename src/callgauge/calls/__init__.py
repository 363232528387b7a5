"""Calls as text: reading what a model wrote, and writing what it should have.

Nothing here evaluates or repairs the text, and nothing here knows what the right call is.
"""

from callgauge.calls.call import MAX_CHARACTERS, MAX_DEPTH, Call, TooLarge, Unreadable

__all__ = ["MAX_CHARACTERS", "MAX_DEPTH", "Call", "TooLarge", "Unreadable"]
