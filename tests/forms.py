"""Forms read from a page and sent as a browser without JavaScript would send them."""

from urllib.parse import urljoin

from bs4 import BeautifulSoup


class Form:
    def __init__(self, client, path, tag):
        self.client, self.path, self.tag = client, path, tag
        self.buttons = tag.select("button:not([type=button])")

    def values(self):
        found = {}
        for field in self.tag.select("[name]:not(button, [disabled], [type=file])"):
            is_tick = field.get("type") in ("checkbox", "radio")
            if field.name == "select":
                options = field.select("[selected]")
                options = options or field.select("option")[: not field.has_attr("multiple")]
                values = [option.get("value", option.text) for option in options]
            elif field.name == "textarea":
                values = [field.text.removeprefix("\n").replace("\n", "\r\n")]
            else:
                values = [field.get("value", "on" if is_tick else "")]
            if not is_tick or field.has_attr("checked"):
                found.setdefault(field["name"], []).extend(values)
        return found

    def address(self, button):
        return urljoin(self.path, button.get("formaction") or self.tag.get("action", ""))

    def press(self, button=None, **typed):
        """Press a button, given as its words or its tag, or else Enter. `False` unticks a box."""
        if isinstance(button, str):
            button = next(each for each in self.buttons if each.text.strip() == button)
        button = button or self.buttons[0]
        assert not button.has_attr("disabled")
        data = {k: v for k, v in (self.values() | typed).items() if v is not False}
        if button.get("name"):
            data[button["name"]] = button.get("value", "")
        return self.client.post(self.address(button), data, headers={"Referer": self.path})


def forms_in(response):
    page = BeautifulSoup(response.text, "html.parser")
    path = response.wsgi_request.get_full_path()
    return [Form(response.client, path, tag) for tag in page.select("form[method=post]")]


def form_with(response, words):
    """The form that has a button with these words."""
    return next(f for f in forms_in(response) if words in [b.text.strip() for b in f.buttons])
