from typing import Any

from django import forms
from django.contrib.auth.password_validation import validate_password

from automate.core.errors import InvalidInput


def cleaned(form: forms.BaseForm) -> dict[str, Any]:
    """The form's values, or InvalidInput with each of its errors."""
    if form.is_valid():
        return form.cleaned_data
    labels = {field.name: f"{field.label}: " for field in form}
    lines = [f"{labels.get(name, '')}{error}" for name, errors in form.errors.items() for error in errors]
    raise InvalidInput("\n".join(lines))


def new_password_field(required: bool = True) -> forms.CharField:
    return forms.CharField(
        required=required,
        strip=False,
        validators=[validate_password],
        help_text="At least 8 characters." if required else "At least 8 characters. Empty keeps the present one.",
        widget=forms.PasswordInput({"autocomplete": "new-password"}),
    )
