from typing import Literal

from msgspec import Struct

Status = Literal["ok", "absent", "failed", "error"]
"""`absent` is for what only some runs need. `error` means that a request got no answer."""


class Check(Struct, frozen=True):
    name: str
    status: Status
    detail: str
