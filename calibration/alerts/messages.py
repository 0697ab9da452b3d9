"""The words that leave the site. Each service has its own markup, so users' text has none left."""

import re
from typing import NamedTuple

from assay_site.addresses import link_to
from calibration.models import Alert

LONGEST_PART = 600

# Look-alikes survive every service's conversion, which escapes do not.
HARMLESS = str.maketrans("<>@*~`|&#\\$", "‹›＠∗∼ˋ∣＆＃＼＄")
MARKUP = {
    r"(?<![^\W_])_|_(?![^\W_])": "＿",  # Inside a word it is no emphasis, and it is common.
    r"\](?=\s*[(\[:])": "］",
    r"(?<=\w):(?=//)|(?<!\w):(?=\S+:)": "꞉",  # A link, or an emoji's name.
    r"(?i)(?<=\bwww)\.": "․",
}


class Message(NamedTuple):
    title: str
    body: str


TEST = Message("Assay: a test", "Alerts will arrive here. Nothing is wrong.")


def plain(text: str) -> str:
    """One line that no service reads as a mention, a link or markup."""
    line = " ".join("".join(c if c.isprintable() else " " for c in text[:LONGEST_PART]).split())
    for pattern, look_alike in MARKUP.items():
        line = re.sub(pattern, look_alike, line)
    return line.translate(HARMLESS)


def about(alert: Alert) -> Message:
    """What is sent for an alert: what happened, why and when, and a link to its page."""
    lines = [f"What happened: {alert.summary}"]
    if reason := alert.evidence.get("reason"):
        lines.append(f"Why: {reason}")
        lines.append(f"When: signalled at run {alert.run}; it probably began at run {alert.began}.")
    for run, name, before, now in alert.evidence.get("changes", [])[:5]:
        lines.append(f"Changed at run {run}: {name}, from {before} to {now}.")
    body = "\n".join([*map(plain, lines), link_to(alert.get_absolute_url())])
    return Message(plain(f"Assay, {alert}"), body)
