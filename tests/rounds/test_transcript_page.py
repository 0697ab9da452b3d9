from html import unescape

from rounds.decision import NONE, choose
from rounds.providers.scripted import Say, call, turns


def test_what_a_model_said_is_shown_as_it_was_written(play, models, admin):
    said, summary = "2*3*4 <b>in</b> __init__.py\n  1. indented\r\n", "two  spaces"
    write = call("write_file", path="solution.py", content="x = 1\r\n")
    models["aardvark"] = turns(Say(said, calls=[write]), Say(calls=[call("done", summary=summary)]))
    round_ = play("aardvark")
    choose(round_, NONE)
    page = admin.get(round_.attempts.get().get_absolute_url()).text
    assert f'translate="no">{said}</div>' in unescape(page) and "<b>in" not in page
    assert f'<code class="written">{summary}</code>' in page
    assert page.count("&#13;") == 2
