from django import template

from packs.kinds import kind_named

register = template.Library()
register.filter("pack_kind", kind_named)
