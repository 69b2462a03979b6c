"""The admin's forms for the catalogue and the wanted list."""

import math
from collections.abc import Callable, Iterable
from typing import Any

from django import forms
from django.core.exceptions import ValidationError

from records.domain.fields import FIELDS
from records.domain.names import spelling
from records.domain.values import MAX_ENTRIES, NAME, URL, BadValue, shown
from records.models.catalogue import Hardware, KnownModel, WantedHardware, WantedPair


class Lines(forms.CharField):
    """A list, written an entry to a line."""

    def __init__(self, read: Callable[[str], Any], **options: Any) -> None:
        super().__init__(required=False, widget=forms.Textarea({"rows": 4, "cols": 70}), **options)
        self.read = read

    def prepare_value(self, value: Any) -> Any:
        return "\n".join(map(str, value)) if isinstance(value, list) else value

    def has_changed(self, initial: Any, data: Any) -> bool:
        return str(self.prepare_value(initial or [])).split() != str(data or "").split()

    def clean(self, value: Any) -> Any:
        entries = []
        for number, line in enumerate(super().clean(value).splitlines(), 1):
            try:
                entries += [self.read(line.strip())] if line.strip() else []
            except BadValue as error:
                raise ValidationError(f"Line {number}: {error}") from None
        if len(entries) > MAX_ENTRIES:
            raise ValidationError(f"A list has at most {MAX_ENTRIES} entries.")
        return list(dict.fromkeys(entries))


def _size(line: str) -> int:
    if not (line.isdecimal() and len(line) < 7 and int(line)):
        raise BadValue(f"Expected a whole number of GB, such as 24, not {shown(line)}.")
    return int(line)


def _aliases() -> Lines:
    return Lines(NAME.read, help_text="One to a line. Case, punctuation and vendor words need no alias.")


class _Named(forms.ModelForm[Any]):
    """A spelling leads to one entry, or grouping would depend on the order of the rows."""

    def _others(self) -> Iterable[Any]:
        return type(self.instance).objects.exclude(pk=self.instance.pk)  # type: ignore[no-any-return]

    def clean(self) -> None:
        super().clean()
        taken = {
            spelling(name): other
            for other in self._others()
            for name in (other.name, *getattr(other, "aliases", ()))
        }
        given = {"name": [self.cleaned_data.get("name")], "aliases": self.cleaned_data.get("aliases", [])}
        for field, names in given.items():
            for name in filter(None, names):
                if other := taken.get(spelling(name)):
                    self.add_error(field, f"{shown(name)} is already a spelling of {other}.")


class HardwareForm(_Named):
    aliases = _aliases()
    memory_gb = Lines(_size, label="Memory sizes (GB)", help_text="One to a line, for a single device.")
    sources = Lines(URL.read, help_text="Links to where these figures come from, one to a line.")

    class Meta:
        model = Hardware
        fields = (
            *("name", "family", "vendor", "aliases"),
            *("memory_gb", "unified_memory", "bandwidth_gb_s", "sources", "note"),
        )

    def clean_bandwidth_gb_s(self) -> float | None:
        bandwidth: float | None = self.cleaned_data["bandwidth_gb_s"]
        if bandwidth is not None and not 0 < bandwidth < math.inf:
            raise ValidationError("Bandwidth is above zero. Leave it empty if it is not known.")
        return bandwidth


class KnownModelForm(_Named):
    aliases = _aliases()

    class Meta:
        model = KnownModel
        fields = ("name", "aliases")


class WantedHardwareForm(_Named):
    class Meta:
        model = WantedHardware
        fields = ("name", "note")


class WantedPairForm(forms.ModelForm[WantedPair]):
    requires = forms.MultipleChoiceField(
        label="Both sides must also state",
        choices=[(path, f"{f.keys[1].capitalize()}: {f.title}") for path, f in FIELDS.items() if f.is_setup],
        required=False,
        widget=forms.CheckboxSelectMultiple,
    )

    class Meta:
        model = WantedPair
        fields = ("a", "b", "note", "requires")

    def clean(self) -> None:
        super().clean()
        if self.errors:
            return
        sides = {spelling(self.cleaned_data[side]) for side in "ab"}
        if len(sides) == 1:
            self.add_error("b", "A pair spans two kinds of hardware.")
        for other in WantedPair.objects.exclude(pk=self.instance.pk):
            if sides == {spelling(other.a), spelling(other.b)}:
                self.add_error("b", f"The pair {other} is already wanted.")
