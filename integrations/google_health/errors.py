"""Google's refusals, each worded with what the owner can do about it."""

import re
from typing import Any

import requests

from integrations import retrying

SIGN_IN = "sign in again with `recall fitbit auth`"

_NO_PROFILE = f"this Google account has no Google Health profile; {SIGN_IN}, as the account that the tracker's app uses"
_RECONNECT = f"Google denies access; remove the app's access in your Google account, then {SIGN_IN}"
_FOR_EVERY_TYPE = {
    "ACCOUNT_NOT_LINKED": _NO_PROFILE,
    "DISALLOWED_OAUTH_SCOPES": f"the OAuth client is shared with another API; make one for Recall alone and {SIGN_IN}",
    "SERVICE_DISABLED": "the Google Health API is not enabled in your Cloud project; enable it there",
    "API_PRIVATE_PREVIEW_ACCESS_DENIED": "Google has not admitted your Cloud project to the Health API",
}
_FOR_ONE_TYPE = {
    "MISSING_OAUTH_SCOPE": f"permission was not granted; {SIGN_IN} and tick every box",
    "RESOURCE_PERMISSION_DENIED": _RECONNECT,
    "DATA_ACCESS_DENIED": _RECONNECT,
}


class GoogleError(Exception):
    """One data type failed. Others may still work."""

    def __init__(self, message: str, status: int = 0, most_days: int | None = None) -> None:
        super().__init__(message)
        self.status = status
        self.most_days = most_days


class Unavailable(GoogleError):
    """No other request would fare better."""


def unreachable(error: requests.RequestException) -> Unavailable:
    return Unavailable(f"cannot reach Google ({type(error).__name__}); check the network")


def refusal(response: requests.Response) -> GoogleError:
    status = response.status_code
    error = _object((retrying.json_object(response) or {}).get("error"))
    details = list(map(_object, error["details"])) if isinstance(error.get("details"), list) else []
    metadata = {key: str(value) for detail in details for key, value in _object(detail.get("metadata")).items()}
    reasons = " ".join([*(str(detail.get("reason", "")) for detail in details), metadata.get("detailedReasons", "")])
    for kind, advice in ((Unavailable, _FOR_EVERY_TYPE), (GoogleError, _FOR_ONE_TYPE)):
        for reason, message in advice.items():
            if reason in reasons:
                return kind(message, status)
    if status == 401:
        return Unavailable(SIGN_IN, status)
    if status == 412:
        return Unavailable(_NO_PROFILE, status)
    if status == 403:
        return GoogleError(_RECONNECT, status)
    cause = reasons.strip() or error.get("status") or response.reason
    later = "; the next sync tries again" if status == 429 or status >= 500 else ""
    most_days = re.fullmatch(r"[0-9]{1,6}", metadata.get("maxDurationDays", ""))
    return GoogleError(
        f"Google answered {status} ({retrying.excerpt(cause)}){later}", status, int(most_days[0]) if most_days else None
    )


def _object(value: object) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}
