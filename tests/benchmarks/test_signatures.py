from callgauge.benchmarks.upstream import signatures

TYPES = b"""
Size = Literal["small", "large"]
class Box(BaseModel):
    box_id: str = Field(description="Which box")
"""
CODE = b'''
class Shop:
    def helper(self): ...

    @is_tool(WRITE)
    def pack(self, size: Size, boxes: List[Box | dict]) -> str:
        """Pack things,
        with care.

        Args:
            size: How large: one of two.
            boxes: The boxes,
                all of them.

        Returns:
            A note.
        """
'''


def test_a_schema_comes_from_the_signature_and_the_docstring():
    (tool,) = signatures.tools(CODE, "is_tool", TYPES)
    assert tool["function"]["description"] == "Pack things,\n\nwith care."
    schema = tool["function"]["parameters"]
    assert schema["required"] == ["size", "boxes"]
    assert schema["properties"]["size"] == {
        "description": "How large: one of two.",
        "enum": ["small", "large"],
        "title": "Size",
        "type": "string",
    }
    boxes = schema["properties"]["boxes"]
    assert boxes["description"] == "The boxes,\nall of them."
    assert boxes["items"]["anyOf"][0] == {"$ref": "#/$defs/Box"}
    assert schema["$defs"]["Box"]["properties"]["box_id"]["title"] == "Box Id"
