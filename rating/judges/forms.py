from typing import Any

from django import forms

from rating.judges.identity import REPLY_TOKENS, Judge
from rating.judges.prompts import MAX_PATTERN, MAX_TEMPLATE
from rating.judges.runs import MAX_REPEATS, PROBE_ITEMS
from rating.models import Study
from rounds.batch.caps import CapForm


class JudgeForm(CapForm):
    model = forms.CharField(max_length=200, help_text="As provider:name.")
    repeats = forms.IntegerField(
        initial=3, min_value=1, max_value=MAX_REPEATS, help_text="Two or more give repeatability."
    )
    only_rated = forms.BooleanField(label="Only the items that people rated", required=False)
    probes = forms.BooleanField(
        label="Probe for bias",
        initial=True,
        required=False,
        help_text=f"Swaps each pair, and pads and rewords up to {PROBE_ITEMS} items.",
    )
    template = forms.CharField(
        label="Prompt template",
        required=False,
        strip=False,
        max_length=MAX_TEMPLATE,
        widget=forms.Textarea({"rows": 7, "class": "code"}),
        help_text="Sent as written, with {{text}}, {{text_b}}, {{input}}, {{context}} and {{code}} "
        "filled in. {{data}} gives all of them, delimited as data.",
    )
    verdict_field = forms.CharField(
        required=False, max_length=200, help_text="If it replies in JSON: the field, such as score."
    )
    verdict_pattern = forms.CharField(
        required=False,
        max_length=MAX_PATTERN,
        help_text=r"If it replies in prose: a regular expression such as \[\[(\d+)\]\]. "
        "Leave both blank if the reply is a bare word or number.",
    )
    criterion = forms.ChoiceField(required=False)
    temperature = forms.FloatField(
        required=False, min_value=0, max_value=2, help_text="Blank is the provider's default."
    )
    reply_tokens = forms.IntegerField(
        label="Tokens for one reply",
        required=False,
        min_value=1,
        max_value=10**6,
        help_text=f"Thinking included. Blank is {REPLY_TOKENS:,}.",
    )

    def __init__(self, study: Study, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        names = study.rubric.criteria.values_list("name", flat=True)
        choices = [("", "All"), *((name, name) for name in names)]
        self.fields["criterion"] = forms.ChoiceField(choices=choices, required=False)

    @property
    def judge(self) -> Judge:
        given = self.cleaned_data
        return Judge(
            given["model"],
            # Browsers send a text area's lines with CRLF, which would change the prompt's hash.
            template=given["template"].replace("\r\n", "\n") if given["template"].strip() else "",
            verdict_field=given["verdict_field"],
            verdict_pattern=given["verdict_pattern"],
            criterion=given["criterion"],
            sampling={"temperature": given["temperature"], "max_tokens": given["reply_tokens"]},
        )
