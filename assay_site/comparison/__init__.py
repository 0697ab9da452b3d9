"""The page of a comparison, whatever its results came from.

A view reads a `Question` from the address, keeps the `digest` of the comparison that answers it,
and renders "site/comparison/body.html" with `page_context`.
"""

from assay_site.comparison.digests import digest
from assay_site.comparison.outputs import ShownOutput, asked_refs, side_by_side
from assay_site.comparison.page import page_context
from assay_site.comparison.prices import PricesForm, priceable
from assay_site.comparison.question import Question
