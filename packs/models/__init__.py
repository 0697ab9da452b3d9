from packs.models.versions import PackVersion, StoredPack

__all__ = ["PackVersion", "StoredPack"]
