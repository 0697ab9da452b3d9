import json

import pytest

from calibration.models import Alert, Monitor
from calibration.monitors import frozen
from calibration.monitors.readings import Reading
from calibration.monitors.recorder import record
from calibration.monitors.state import monitor_state


def drift_file(path, part, *runs):
    rows = [
        f"{run['run']},quality,{item},{score}"
        for run in runs
        for item, score in zip(
            run[part]["quality"]["items"], run[part]["quality"]["scores"], strict=True
        )
    ]
    path.write_text("\n".join(["run,metric,item,value", *rows]))
    return path


@pytest.mark.slow
def test_an_empty_site_carries_on_exactly_where_the_frozen_one_stood(sender, tmp_path):
    record(sender.monitor, [Reading.from_json(sender.run()) for _ in range(35)])
    sender.send(subject=-0.5)
    (path,) = frozen.write(tmp_path)
    later = [Reading.from_json(sender.run(subject=-0.5)) for _ in range(2)]
    record(sender.monitor, later)
    expected, cause = monitor_state(sender.monitor, points=50), Alert.objects.open().get().cause
    sender.monitor.delete()

    (restored,) = frozen.read(tmp_path)
    written = path.read_text()
    assert frozen.write(tmp_path)[0].read_text() == written
    record(restored, later)
    assert monitor_state(restored, points=50)["series"] == expected["series"]
    assert Alert.objects.open().get().cause == cause


@pytest.mark.slow
def test_ci_keeps_its_history_in_the_frozen_files(assay, sender, tmp_path):
    frozen.write(tmp_path)
    runs, statuses = [], []
    for level in (0, -1, -1):
        Monitor.objects.all().delete()
        runs.append(sender.run(subject=level))
        data, golden = (drift_file(tmp_path / f"{x}.csv", x, *runs) for x in ("metrics", "golden"))
        files = ["--data", data, "--golden", golden]
        ran = assay("drift-check", "replies", "--frozen", tmp_path, *files, "--save", "--json")
        statuses.append(ran.status)
    assert statuses == [0, 1, 1]
    assert [(alert["metric"], alert["run"]) for alert in ran.json["alerts"]] == [("quality", "9")]
    assert ran.json["monitors"][0]["runs"] == 10


@pytest.mark.parametrize(
    "damage",
    [
        lambda file: file.update(format=2),
        lambda file: file.pop("runs"),
        lambda file: file["monitor"].update(name="../elsewhere"),
        lambda file: file["monitor"].update(kind="code"),
        lambda file: file["series"][0].update(state={"blend": "x"}),
        lambda file: file["points"][0].update(series=9),
        lambda file: file["runs"][0].update(stamps=["model"]),
    ],
)
def test_a_damaged_file_is_refused_whole(assay, sender, tmp_path, damage):
    (path,) = frozen.write(tmp_path)
    sender.monitor.delete()
    damage(file := json.loads(path.read_text()))
    path.write_text(json.dumps(file))
    ran = assay("drift-check", "--frozen", tmp_path)
    assert (ran.status, Monitor.objects.count()) == (2, 0)
    assert "replies.json" in ran.err


@pytest.mark.parametrize(
    "arguments", [[], ["nothing"], ["--save"], ["--frozen", "."], ["x", "--baseline", "3"]]
)
def test_a_check_of_nothing_is_bad_input_and_never_a_pass(assay, arguments):
    assert assay("drift-check", *arguments).status == 2
