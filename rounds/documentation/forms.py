from contextlib import suppress

from django import forms

from assay.errors import InputError
from packs.models import Corpus
from rounds.batch.caps import CapForm
from rounds.documentation.starting import MOST_CHOSEN, chosen_symbols, start_generation
from rounds.models import Generation
from rounds.providers import default_models


def _offered() -> str:
    with suppress(InputError):
        return str(default_models()[0])
    return "simulated:thorough-writer, simulated:loose-writer"


class GenerateForm(CapForm):
    models = forms.CharField(
        max_length=2000, initial=_offered, help_text="As provider:name, with commas between."
    )
    limit = forms.IntegerField(
        label="Only the first symbols",
        required=False,
        min_value=1,
        max_value=MOST_CHOSEN,
        help_text="A number, for a trial. Blank is the whole corpus.",
    )
    fresh = forms.BooleanField(
        label="Ask again",
        required=False,
        help_text="Otherwise a document that a model has already written is reused at no cost.",
    )
    field_order = ["models", "limit", "max_tokens", "max_cost", "fresh"]

    def start(self, corpus: Corpus, by: object) -> Generation:
        given = self.cleaned_data
        symbols = chosen_symbols(corpus, [], given["limit"])
        return start_generation(
            corpus, given["models"], symbols=symbols, cap=self.cap, fresh=given["fresh"], by=by
        )
