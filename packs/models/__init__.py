from packs.models.validations import Validation
from packs.models.versions import PackArchive, PackVersion, StoredPack

__all__ = ["PackArchive", "PackVersion", "StoredPack", "Validation"]
