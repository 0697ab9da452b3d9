import re

import pytest

from rating import arrays, demo
from rating.models import Rating, Study


@pytest.mark.django_db
@pytest.mark.slow
def test_the_demo_is_simulated_adds_nothing_twice_and_leaves_items_to_rate(client):
    printed = []
    demo.populate(printed.append)
    count = Rating.objects.count()
    demo.populate(printed.append)
    assert Rating.objects.count() == count
    assert set(Study.objects.values_list("simulated", flat=True)) == {True}
    data = arrays.load(Study.objects.get(name=demo.replies.SCALED))
    assert data.sample(data.criteria[0]).is_random
    welcome = client.post(re.search("/invite/.*", printed[0])[0], follow=True)
    page = client.get(welcome.request["PATH_INFO"].removesuffix("me/")).text
    assert "How helpful is this reply?" in page and "Simulated" in page
