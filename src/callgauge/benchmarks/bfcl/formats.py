"""The ways in which a prompt can describe functions and ask for calls."""

from typing import Literal, get_args

from msgspec import Struct

Language = Literal["Python", "Java", "JavaScript"]
Syntax = Literal["python", "json", "verbose_xml", "concise_xml"]
Layout = Literal["python", "xml", "json"]


class Format(Struct, frozen=True):
    syntax: Syntax = "python"
    """Of the calls."""
    tagged: bool = False
    """Whether the calls must stand inside `<TOOLCALL>`."""
    layout: Layout = "json"
    """Of the function documents."""
    template: Literal["plaintext", "markdown"] = "plaintext"
    style: Literal["classic", "experimental"] = "classic"

    @property
    def name(self) -> str:
        """As task ids spell it."""
        return (
            f"ret_fmt={self.syntax}&tool_call_tag={self.tagged}&func_doc_fmt={self.layout}"
            f"&prompt_fmt={self.template}&style={self.style}"
        )

    @property
    def label(self) -> str:
        """Short enough for a table."""
        parts = [f"{self.syntax} calls", "tagged" * self.tagged, f"{self.layout} docs"]
        parts += {self.template, self.style} - {USUAL.template, USUAL.style}
        return ", ".join(filter(None, parts))


USUAL = Format()
"""That of every suite but format sensitivity."""

VARIED = (
    *(
        Format(syntax, tagged, layout)
        for syntax in get_args(Syntax)
        for tagged in (True, False)
        for layout in get_args(Layout)
    ),
    Format(template="markdown"),
    Format(style="experimental"),
)
