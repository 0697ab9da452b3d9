"""Which shapes of the taxonomy have a pack or study here."""

from assay import taxonomy
from packs.models import StoredPack
from rating.models import Study


def coverage() -> dict[str, list[str]]:
    packs = StoredPack.objects.active().select_related("current").order_by("name")
    uses = [(pack.current.load().shape, f"pack {pack}") for pack in packs if pack.current]
    for study in Study.objects.exclude(shape="").order_by("name"):
        uses.append((study.shape, f"study {study}" + (" (simulated)" if study.simulated else "")))
    return taxonomy.coverage(uses)
