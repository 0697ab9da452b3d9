"""A person at the rater's screen, as its script would drive it."""

import re

from django.test import Client

from rating.models import Rater
from rating.queue import members

PART = {"X-Assay-Part": "1"}


class Person:
    def __init__(self, study, invite=None):
        self.invite = invite or study.invites.first() or members.invite(study)
        self.path = f"/rate/{members.join(self.invite)}/"
        self.rater = Rater.objects.filter(study=study).latest("pk")
        self.client = Client(enforce_csrf_checks=True)
        self.page = ""

    def look(self, **query):
        self.page = self.client.get(self.path, query, headers=PART).text
        return self

    def send(self, **form):
        response = self.client.post(self.path, {"turn": self.turn} | form, headers=PART)
        self.page = response.text
        return response

    def rate_all(self, value=3):
        """The numbers of the items, in the order shown. `value` may be a function of the number."""
        seen = []
        while self.look().turn:
            seen.append(self.item)
            assert self.send(c1=value(self.item) if callable(value) else value).status_code == 200
        return seen

    @property
    def turn(self):
        found = re.search(r'name="turn" value="(\d+)"', self.page)
        return int(found[1]) if found else 0

    @property
    def item(self):
        return int(re.search(r"Answer (\d+)\.", self.page)[1])

    @property
    def heading(self):
        return re.sub("<.*?>", "", re.search("<h1.*?>(.*?)</h1>", self.page)[1])
