"""The failure that is worth another attempt."""

from callgauge.core.errors import RequestError


class TransientError(RequestError):
    def __init__(
        self,
        message: str,
        *,
        wait: float | None = None,
        pushback: bool = False,
        no_server: bool = False,
    ) -> None:
        super().__init__(message)
        self.wait = wait
        """The seconds that the server asked for, if it did."""
        self.pushback = pushback
        """Whether it means that too much was asked at once."""
        self.no_server = no_server
        """Whether a wrong URL would look like this."""
