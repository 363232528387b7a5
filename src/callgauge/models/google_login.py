"""Access tokens for Vertex AI, from Google's application default credentials."""

import asyncio
from typing import Any

from callgauge.core.errors import FatalRequestError, InputError
from callgauge.core.extras import missing_extra
from callgauge.models.transient import TransientError

_SCOPE = "https://www.googleapis.com/auth/cloud-platform"
_CURE = "Run `gcloud auth application-default login`, or set GOOGLE_APPLICATION_CREDENTIALS."


class GoogleLogin:
    """A token lasts about an hour, which is less than many runs do."""

    def __init__(self) -> None:
        if need := missing_extra("vertex", "google", "google.auth", "requests"):
            raise InputError(f"Vertex AI needs Google's library for signing in. {need}")
        import google.auth

        try:
            self._credentials: Any = google.auth.default(scopes=[_SCOPE])[0]
        except google.auth.exceptions.GoogleAuthError as error:
            raise InputError(f"No Google credentials can be read. {_CURE}") from error
        self._renewing = asyncio.Lock()

    async def token(self) -> str:
        async with self._renewing:
            if not self._credentials.valid:
                await asyncio.to_thread(self._renew)
        return str(self._credentials.token)

    def _renew(self) -> None:
        from google.auth import exceptions
        from google.auth.transport.requests import Request

        try:
            self._credentials.refresh(Request())
        except exceptions.GoogleAuthError as error:
            if error.retryable or isinstance(error, exceptions.TransportError):
                raise TransientError("Google's sign-in service cannot be reached.") from error
            raise FatalRequestError(f"Google refuses the credentials. {_CURE}") from error
