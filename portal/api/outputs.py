"""An application's outputs in, to be graded by a dataset pack."""

import json
from typing import Annotated, Any, Required

from typing_extensions import TypedDict

from assay.errors import InputError
from assay.results import Json
from assay_site.addresses import link_to
from packs.store import is_known, named
from portal.api.protocol import SOME_RECORDS, Refusal, Routes, Sent, record
from portal.api.schemas import about
from rounds.runs import start_run
from rounds.sent_outputs import read_outputs


class Output(TypedDict, total=False):
    """One output. Without an `id`, it repeats the cells that the pack's prompts show."""

    id: Annotated[str | int, about("Its case, as the pack's table names it.")]
    output: Required[str]
    system: Annotated[str, about("What produced it. By default, `outputs`.")]


class Outputs(Sent):
    outputs: list[Annotated[Json, record(Output)]] = SOME_RECORDS


class Started(TypedDict):
    run: Annotated[str, about("For `assay compare`. The same outputs give the same run.")]
    url: Annotated[str, about("Its page, with its progress and then its comparison.")]
    systems: list[str]


STARTED = {200: (Started, "They are stored, and graded in the background.")}
routes = Routes()


@routes.add("POST /packs/{pack}/outputs", "addOutputs", STARTED, 404)
def add_outputs(request: Any, pack: str, body: Outputs) -> Json:
    """As `assay eval PACK --outputs FILE`. No model is asked, unless the pack has a judge."""
    if "\0" in pack or not is_known(pack):
        raise Refusal(404, f"No pack is named {pack!r}.")
    if lacking := [at for at, row in enumerate(body.outputs, 1) if row.get("output") is None]:
        raise InputError(f'outputs, record {lacking[0]}: it has no "output".')
    version = named(pack)
    sent = read_outputs(json.dumps(body.outputs).encode(), "outputs.json", version)
    run = start_run(version, sent=sent, by=request.auth)
    return {"run": str(run.pk), "url": link_to(run.get_absolute_url()), "systems": sorted(sent)}
