"""Tell a study of documents from any other."""

from django.db.models import Exists, Q, QuerySet

from rating.models import Item, Study

ITEMS_LOOKED_AT = 20


def holds_documents(study: Study) -> bool:
    """One query, which costs the same however large the study is."""
    first = Item.objects.filter(pk__in=study.items.order_by("pk")[:ITEMS_LOOKED_AT])
    known = Q(scorings__isnull=False) | Q(Exists(documents_among(first)))
    return Study.objects.filter(known, pk=study.pk).exists()


def documents_among(items: QuerySet[Item]) -> QuerySet[Item]:
    """An attempt at a code pack has code too, but its text is what that code produced."""
    return items.filter(attempt=None, is_pair=False).exclude(code="")
