"""The canned reasons that a new site starts with."""

from simple_history.utils import bulk_create_with_history

from reviews.models.decisions import CannedReason

Use = CannedReason.Use
_DEFAULTS: dict[str, dict[str, str]] = {
    Use.ACCEPT: {
        "Matches the source": "The figures and the setup match the source.",
        "Published as reported": "Published as reported. Nobody has compared it with the source yet.",
    },
    Use.REJECT: {
        "Already published": "These figures are already published from the same source.",
        "Not in the source": "The source does not show this figure.",
        "Not a measurement": "This is an estimate or a claim, not a figure that someone measured.",
        "Source not accessible": "The source cannot be opened without an account, and there is no archived copy.",
        "A new run": "This is a new run rather than a mistake in the record. Please submit it as a new figure.",
        "Out of scope": "This does not measure AI inference on local hardware.",
    },
    Use.REQUEST_CHANGES: {
        "Link the source": "Please link to the page where these figures were first published.",
        "Where in the source?": "Where in the source are these figures? Please name the table, row or comment.",
        "Which hardware?": "Which hardware was this, and how many accelerators? "
        "If the source does not say, leave it as not reported.",
        "Which quantization?": "Which model file and quantization were used? "
        "If the source does not say, leave them as not reported.",
        "What was timed?": "Is this prompt processing, generation, or the two together? "
        "Please say what the clock covered.",
    },
    Use.RECORD: {
        "Checked": "Value, unit, setup and definition match the source.",
        "Source changed": "The source no longer shows this figure.",
        "Withdrawn by its author": "The author has withdrawn this figure.",
        "Same observation": "This is the same observation, published twice.",
    },
    Use.REVERSE: {
        "Wrong click": "This decision was made by mistake.",
        "Misread the source": "The decision rested on a misreading of the source.",
    },
}


def seed() -> None:
    """Only on a site that has never had one, so that what moderators delete stays deleted."""
    if not CannedReason.history.exists():
        reasons = [
            CannedReason(use=use, title=title, text=text, position=10 * place)
            for use, titled in _DEFAULTS.items()
            for place, (title, text) in enumerate(titled.items(), 1)
        ]
        bulk_create_with_history(reasons, CannedReason)
