"""The ways in which an import fails."""


class Refusal(Exception):
    """Ends the command. Its text is the whole message."""


class Obstacle(Exception):
    """Why one node cannot be imported. All of a model's obstacles make one Refusal."""

    def __init__(self, reason: str, advice: str = "") -> None:
        super().__init__(reason)
        self.reason, self.advice = reason, advice


def printable(text: str | bytes, longest: int = 120) -> str:
    """A name from the file, cut short and without control characters."""
    if isinstance(text, bytes):
        text = text.decode(errors="replace")
    shown = "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text[:longest])
    return shown + "..." * (len(text) > longest)
