from rounds.models import Document
from tests.portal.api.conftest import OUTPUTS


def test_an_applications_outputs_are_stored_and_a_retry_adds_nothing(api):
    rows = [{"id": "t01", "output": "billing"}, {"id": "t09", "output": "account"}]
    body = {"outputs": [row | {"system": "v2"} for row in rows]}
    first, second = (api(OUTPUTS, body, pack="ticket-triage").json() for _ in range(2))
    assert first == second and first["systems"] == ["v2"]
    stored = Document.objects.order_by("number")
    assert list(stored.values_list("case", "text")) == [("t01", "billing"), ("t09", "account")]
    wrong = api(OUTPUTS, {"outputs": [{"id": "t99", "output": "x"}]}, pack="ticket-triage")
    assert (wrong.status_code, "t99" in wrong.json()["error"]) == (400, True)
    assert api(OUTPUTS, body, pack="split-the-bill").status_code == 400
