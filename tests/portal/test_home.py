from calibration.models import Headline
from rating.models import Study


def test_a_new_site_leads_to_the_first_step(maintainer):
    page = maintainer.get("/")
    assert "Nothing needs attention. Your next step" in page.text
    assert not any(step.done for step in page.context["steps"])


def test_only_real_data_completes_a_step(maintainer):
    study = Study.objects.create(name="answers", simulated=True)
    assert not any(step.done for step in maintainer.get("/").context["steps"])
    study.simulated = False
    study.save()
    done = [step.title for step in maintainer.get("/").context["steps"] if step.done]
    assert done == ["Gather ratings"]


def test_failed_audits_need_attention(viewer):
    for number, verdict in enumerate(["PASS", "FAIL", "FAIL"]):
        study = Study.objects.create(name=f"study {number}")
        Headline.objects.create(study=study, verdict=verdict, sentence="So.", revision=0)
    page = viewer.get("/").text
    assert "2 studies fail their audit." in page
    assert "study 0" not in page
