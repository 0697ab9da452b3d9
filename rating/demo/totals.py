"""A simulated judge of order totals."""

import json
import random
import re

from rounds.providers.scripted import Asked

SLIPS = 0.06


def judge(asked: Asked) -> str:
    """Multiplies again, in one answer or in both of a pair, and now and then slips."""
    shown = asked.messages[-1]["content"]
    right = [
        (int(count) * int(each) == int(product)) != (random.Random(shown + line).random() < SLIPS)
        for line, count, each, product in re.findall(r"((\d+) x \$(\d+) = \$(\d+))", shown)
    ]
    if len(right) == 2:
        verdict = "tie" if right[0] == right[1] else "A" if right[0] else "B"
    else:
        verdict = "pass" if right == [True] else "fail"
    answer = {"reasoning": "Simulated: I multiplied again.", "verdict": verdict}
    criteria = asked.body["response_format"]["json_schema"]["schema"]["properties"]
    return json.dumps(dict.fromkeys(criteria, answer))
