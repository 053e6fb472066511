"""The run form's fields for settings."""

from django import forms

from dashboard.runs.spec import Spec
from scheduler.model.slurm.parameters import PARAMETERS


def adder() -> dict[str, forms.Field]:
    """For asking for the field of any partition, QOS, account or user."""
    owner = forms.TextInput({"list": "owners", "placeholder": "qos:normal, or a user", "autocomplete": "off"})
    names = sorted({each.name for scope, own in PARAMETERS.items() if scope != "cluster" for each in own})
    return {
        "owner": forms.CharField(label="Other partition, QOS or account", required=False, widget=owner),
        "parameter": forms.ChoiceField(choices=[(name, name) for name in names], required=False),
    }


def of(spec: Spec, given: str) -> forms.Field:
    """Any text passes: the simulator judges settings, as it does on the command line."""
    choices = dict.fromkeys([*spec.choices, given] if given else spec.choices)
    blank = spec.text(spec.default) or spec.blank or "not set"
    widget = (
        forms.Select(choices=[(choice, choice or "not set") for choice in choices])
        if spec.choices
        else forms.TextInput({"placeholder": blank, "autocomplete": "off"})
    )
    return forms.CharField(
        label=spec.title, help_text=spec.about, required=False, max_length=10_000, widget=widget
    )
