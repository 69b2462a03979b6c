import pytest

from records.domain import free_text
from records.domain.fields import differences, with_value
from tests.support.builders import a_record

# Listed by hand, so that a key which leaves the list is noticed.
STRUCTURE = (
    *("id", "key", "configuration_id", "metric", "value", "unit", "published", "label", "status", "via"),
    *("into", "fields", "category", "format", "add_to", "record", "code", "rows", "records"),
    *("section", "thanks", "at"),
)


def rewritten(value, **options):
    return free_text.rewrite(value, lambda text, place: text.replace("Ann", "X"), **options)


@pytest.mark.parametrize("key", STRUCTURE)
def test_strings_under_a_structural_key_stay_and_objects_under_it_are_searched(key):
    kept = [{key: "Ann"}, {key: ["Ann"]}, {f"profile.{key}": {"old": "Ann", "new": "Ann"}}]

    assert rewritten(kept) == kept
    assert rewritten({key: [{"title": "Ann"}]}) == {key: [{"title": "X"}]}


@pytest.mark.parametrize("name", [*STRUCTURE, "old", "a.id"])
@pytest.mark.parametrize("path", ["profile.workload.settings", "profile.runtime.dependencies"])
def test_a_setting_is_text_whatever_its_name_in_a_record_and_in_a_change(path, name):
    plain = a_record("row").content
    before, after = (with_value(plain, path, {name: text}) for text in ("Ann", "X"))

    assert rewritten(before) == after
    assert rewritten(differences(plain, before)) == differences(plain, after)


def test_only_the_names_in_a_free_map_can_be_renamed():
    workload = {"test": "Ann", "settings": {"user": "Ann"}}

    assert rewritten(workload, rename=str.upper) == {"test": "X", "settings": {"USER": "X"}}


@pytest.mark.parametrize("key", ["name", "sha256", "username", "email", "password", "fingerprint"])
def test_a_name_that_is_structure_as_a_column_is_text_in_json(key):
    assert rewritten({key: "Ann"}) == {key: "X"}


@pytest.mark.parametrize("figures", ["figures", "featured"])
def test_a_figure_that_a_digest_printed_is_text_apart_from_its_id_and_label(figures):
    printed = dict.fromkeys(("id", "label", "metric", "value"), "Ann")

    assert rewritten({figures: [printed]}) == {figures: [printed | {"metric": "X", "value": "X"}]}
