from django import template

from packs.kinds import kind_named

register = template.Library()
register.filter("pack_kind", kind_named)


@register.filter
def in_workspace(kind: str | None) -> bool:
    """Whether packs of this kind are attempted in a workspace. False where there is no pack."""
    return bool(kind and kind_named(kind).in_workspace)
