"""Names a browser by its User-Agent, in words of our own, so that the owner can tell their devices apart."""

# The first mark that is found decides, since each browser and system also claims to be those after it.
_BROWSERS = {
    "Edg": "Edge",
    "OPR/": "Opera",
    "SamsungBrowser/": "Samsung Internet",
    "Firefox/": "Firefox",
    "FxiOS/": "Firefox",
    "CriOS/": "Chrome",
    "Chrome/": "Chrome",
    "Safari/": "Safari",
}
_SYSTEMS = {
    "iPhone": "iPhone",
    "iPad": "iPad",
    "Android": "Android",
    "CrOS": "ChromeOS",
    "Macintosh": "Mac",
    "Windows": "Windows",
    "Linux": "Linux",
}


def name(user_agent: str) -> str | None:
    """Return a name such as `Safari on iPhone`, or None if neither part is known."""
    browser, system = (
        next((word for mark, word in marks.items() if mark in user_agent), None) for marks in (_BROWSERS, _SYSTEMS)
    )
    return f"{browser or 'A browser'} on {system}" if system else browser
