from bs4 import BeautifulSoup

from assay_site.models import Role
from calibration.models import Headline
from rating.models import Study


def test_each_role_is_shown_four_ways_in_and_only_links_that_it_may_follow(signed_in):
    for role in Role:
        client = signed_in(role)
        ways = BeautifulSoup(client.get("/").text, "html.parser").select(".ways > li")
        assert [way.h2.text for way in ways] == [
            "I have a prompt and cases",
            "I have a repository",
            "I have results or votes",
            "I have a judge and labels",
        ]
        assert {client.get(a["href"]).status_code for way in ways for a in way("a")} == {200}


def test_failed_audits_need_attention(viewer):
    for number, verdict in enumerate(["PASS", "FAIL", "FAIL"]):
        study = Study.objects.create(name=f"study {number}")
        Headline.objects.create(study=study, verdict=verdict, sentence="So.", revision=0)
    page = viewer.get("/").text
    assert "2 studies fail their audit." in page
    assert "study 0" not in page
