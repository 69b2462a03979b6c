import hashlib
from datetime import timedelta

import pytest
import time_machine
from django.core.files.storage import default_storage
from django.core.files.uploadedfile import SimpleUploadedFile
from django.utils import timezone

from highvram.privacy import account_erasure, redaction
from records import queries
from records.domain.errors import Corrupt, Forbidden, Stale
from records.domain.licences import Licence
from records.domain.records import Label
from records.log import integrity, store
from records.queries import copies
from records.snapshots.storage import names_in
from reviews.models import Decision, KeptFile, RawOutput
from reviews.queries import kept_files
from reviews.queries.pass_effects import PassChoices
from reviews.services import moderation, outputs
from reviews.services.copies import upload
from reviews.services.kept_files import delete_unused
from reviews.services.licences import set_licence
from tests.support import archives
from tests.support.builders import a_source, a_user, decide, propose, publish
from tests.support.collections import Lab, by_value
from tests.support.desk import Desk, fresh, reverse_last, submit
from tests.support.pages import ROWS, a_pdf, a_post, publish_post, the_source
from tests.support.traces import places_with

pytestmark = pytest.mark.django_db
RECORD, CHECK = "post-rtx-3090", "/admin/records/revision/source/post/check/"
MARKDOWN = "# My résultats\n\n| GPU | tg128 |\n|---|---|\n| RTX 3090 | **120.20** |\n"


def sha(data):
    return hashlib.sha256(data).hexdigest()


def evidence(api, record_id=RECORD):
    return api().get(f"records/{record_id}/evidence/").json()


def send(api, user, data, name="page"):
    return api(user).client.post("/api/v1/sources/post/copies/", {"file": SimpleUploadedFile(name, data)})


def a_copy(moderator, page=None):
    return upload(actor=moderator, key="post", data=(page or a_post()).encode())


def redact(record_id, *text):
    seen = queries.record(record_id).revision
    redaction.redact(
        actor=a_user("admin"), record_id=record_id, seen=seen, reason="Private.", changes={}, text=text
    )


def test_a_record_has_no_copy_until_a_moderator_adds_one_whose_hash_is_logged(api, moderator, contributor):
    publish_post()
    assert evidence(api) | {"selectors": 0, "link": 0} == {
        **{"state": "no_copy", "copy": None, "line": None, "quote": None, "changed_upstream": False},
        **{"selectors": 0, "link": 0},
    }
    assert [
        api(who).post("sources/post/copies/", {"text": "a"}).status_code for who in (None, contributor)
    ] == [401, 403]

    answers = [api(moderator).post("sources/post/copies/", {"text": MARKDOWN}) for _ in range(2)]

    assert [each.status_code for each in answers] == [201, 201]
    [(_, event)] = store.read(3)
    found = evidence(api)
    assert event.copy["content_hash"] == found["copy"]["sha256"] == sha(MARKDOWN.encode())
    assert (found["state"], found["line"], found["copy"]["via"]) == ("found", 5, "upload")
    assert MARKDOWN[found["selectors"][0]["start"] : found["selectors"][0]["end"]] == "120.20"
    assert evidence(api, "post-rtx-4090")["state"] == "not_found"
    assert queries.record(RECORD).label is Label.UNREVIEWED
    archives.passes_every_check(archives.exported(full=True))
    integrity.rebuild()
    assert evidence(api) == found


@pytest.mark.parametrize(
    ("name", "data"),
    [
        ("saved.html", a_post().encode()),
        ("no-ending", a_post().encode("utf-8-sig")),
        ("wide.htm", a_post().encode("utf-16")),
        ("post.md", MARKDOWN.replace("\n", "\r\n").encode("cp1252")),
        ("post.txt", MARKDOWN.encode("utf-16")),
        ("wide.txt", "RTX 3090：１２０．２０".encode()),
        ("post.pdf", a_pdf("My results", "RTX 3090   120.20 t/s")),
    ],
    ids=lambda each: each if isinstance(each, str) else "",
)
def test_a_saved_page_is_read_however_it_was_saved(api, moderator, name, data):
    publish_post()

    assert send(api, moderator, data, name).json()["sha256"] == sha(data)
    assert "RTX 3090" in evidence(api)["quote"]


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "no text"),
        (a_pdf(), "no text"),
        (b"\x89PNG\r\n\x1a\n\0\0", "picture"),
        (b"%PDF-1.7 and no more", "damaged"),
        (a_pdf("120.20", repeat=2_000_000), "Reading this PDF takes more than"),
        (b"<html>" + b"<i>" * 400_001, "400,000 tags"),
        (b"1\n" * 400_000, "300,000 lines"),
    ],
    ids=range(7),
)
def test_a_file_that_cannot_be_a_copy_is_refused_with_the_cause(api, moderator, data, cause):
    publish_post()

    answer = send(api, moderator, data)

    assert (answer.status_code in (400, 413), cause in answer.text) == (True, True)
    assert (store.size(), KeptFile.objects.count(), names_in("copies")) == (3, 0, [])


def test_without_a_licence_the_public_gets_a_quotation_and_never_html(moderator, client):
    publish_post()
    page = a_post(extra="<p>Words of a stranger</p>").replace("RTX 3090", "RTX 3090 &lt;img src=x&gt;")
    copy = a_copy(moderator, page)
    addresses = [f"{copy.path}.txt", f"{copy.path}/original"]

    shown = client.get(f"/records/{RECORD}/").text
    assert ("&lt;img src=x&gt; | Llama 2 7B | <mark>120.20</mark>" in shown, "stranger" in shown) == (
        True,
        False,
    )
    assert [client.get(each).status_code for each in addresses] == [403, 403]
    assert "no-store" in Desk(moderator).get(addresses[0])["Cache-Control"]

    set_licence(actor=moderator, key="post", spdx="CC-BY-4.0", credit=None, seen=0, reason="Its footer.")

    text, original = map(client.get, addresses)
    assert (text["Content-Type"], "Words of a stranger" in text.text) == ("text/plain; charset=utf-8", True)
    assert (original["Content-Type"], original.content) == ("application/octet-stream", page.encode())
    assert original["Content-Disposition"].endswith('.html.txt"')
    assert original["X-Content-Type-Options"] == "nosniff"
    reverse_last(moderator)
    assert client.get(addresses[0]).status_code == 403


@pytest.mark.parametrize(
    ("spdx", "allowed"),
    [
        *(
            (each, True)
            for each in ("MIT", "GPL-3.0-or-later", "Apache-2.0 WITH LLVM-exception", "LicenseRef-x OR MIT")
        ),
        *(
            (each, False)
            for each in (None, "CC-BY-NC-4.0", "LicenseRef-MIT", "MIT AND (ISC OR LicenseRef-x)")
        ),
    ],
)
def test_which_licences_let_a_copy_be_served(spdx, allowed):
    assert Licence(spdx).allows_serving is allowed


def test_nobody_supplies_the_evidence_for_their_own_work(moderator):
    a_user("moderator")
    publish_post(submitter=moderator)

    with pytest.raises(Forbidden):
        a_copy(moderator)


def test_a_check_names_its_copy_also_once_that_is_withdrawn(api, moderator, client):
    publish_post()
    copy, uploaded = a_copy(moderator), Decision.objects.latest("pk")
    body = {"records": {RECORD: 1}, "copy": copy.sha256}

    assert api(moderator).post("sources/post/check/", body).status_code == 200

    assert copies.checked_in(Decision.objects.latest("pk").pk) == copy
    assert "made against this copy" in client.get(f"/records/{RECORD}/").text
    assert (
        Desk(moderator)
        .post(
            f"/admin/reviews/decision/{uploaded.pk}/change/", {"action": "reverse", "reason": "Wrong page."}
        )
        .status_code
        == 302
    )
    assert "has since been withdrawn" in client.get(f"/records/{RECORD}/").text
    assert (evidence(api)["state"], queries.record(RECORD).label) == ("no_copy", Label.SOURCE_CHECKED)
    with pytest.raises(Stale, match="no copy"):
        moderation.check_source(actor=moderator, key="post", seen={"post-rtx-4090": 1}, copy=copy.id)
    with time_machine.travel(timezone.now() + timedelta(days=2)):
        delete_unused()
    assert (names_in("copies"), kept_files.verify()) == ([], 0)


def test_a_check_against_a_copy_can_be_reversed(moderator, client):
    publish_post()
    Desk(moderator).post(CHECK, {"record": f"{RECORD}@1", "copy": a_copy(moderator).id})

    reverse_last(moderator)

    assert queries.record(RECORD).label is Label.UNREVIEWED
    assert "made against" not in client.get(f"/records/{RECORD}/").text


def test_side_by_side_puts_what_was_not_found_first_and_ticks_nothing(moderator):
    publish_post()
    a_copy(moderator)
    a_copy(moderator, a_post(ROWS | {"RTX 3060": "61.00"}))

    page = Desk(moderator).get(CHECK).text

    assert (
        page.index("The copy has 61.00")
        < page.index("<mark>150.10</mark>")
        < page.index("<mark>120.20</mark>")
    )
    assert " checked>" not in page.partition("<form")[2].partition("<dialog")[0]
    assert "<mark>" not in Desk(moderator).get(CHECK, {"copy": "none"}).text


def test_a_figure_that_is_not_in_the_copy_is_a_finding(contributor, moderator):
    def found(item):
        return [each["message"] for each in item.findings if each["code"] == "not_in_copy"]

    assert found(submit(contributor, a_source(value="25.35", output="tg128 25.35 t/s"))) == []
    assert found(submit(contributor, a_source(value="25.35", output="tg128 125.35 t/s"))) == [
        "25.35 tokens/s is not in the output that came with it."
    ]
    publish_post()
    a_copy(moderator, a_post(ROWS | {"M2 Ultra": "88.64"}))
    more = the_source("https://example.org/post", {"M2 Ultra": "88.64", "M3 Max": "66.31"})
    for item in (
        submit(contributor, more),
        submit(contributor, more | {"url": "https://example.org/other"}, add_to="post"),
    ):
        assert found(item) == [f"66.31 tokens/s is not in the source's copy of {timezone.now():%Y-%m-%d}."]
    assert len(found(propose(contributor, RECORD, {"value": "121.20"}))) == 1


def test_output_is_a_public_copy_from_its_acceptance_on(api, contributor, moderator, client):
    item = decide(
        moderator, submit(contributor, a_source(value="25.35", output="build 1\ntg128 25.35 t/s\n"))
    )
    reverse_last(moderator)
    decide(moderator, fresh(item))

    [copy], found = copies.every(), evidence(api, (record := by_value("25.35")).id)
    assert (found["line"], found["copy"]["via"]) == (2, "output")
    assert sha(client.get(found["copy"]["text"]).content) == copy.sha256
    assert "does not show that the linked page says the same" in client.get(f"/records/{record.id}/").text


def test_output_that_the_first_release_kept_gives_anchors_at_once_and_is_logged_later(api, moderator):
    for key in ("post", "other"):
        publish_post(key=key)
        RawOutput.objects.create(source_key=key, sha256=sha(MARKDOWN.encode()), content=MARKDOWN)
        store.new_cache_epoch()  # an upgrade starts a new process
    before = evidence(api)
    assert (before["line"], before["copy"]["entry"]) == (5, None)

    moderation.check_source(actor=moderator, key="post", seen={RECORD: 1}, copy=before["copy"]["id"])
    for _ in range(2):
        outputs.log_all_earlier()

    assert [copy.fact["source_key"] for copy in copies.every()] == ["post", "other"]
    assert evidence(api)["copy"]["captured"] == before["copy"]["captured"]
    assert kept_files.verify() == 2


def test_a_collections_file_is_kept_at_each_revision_that_gives_a_figure(api, moderator, tmp_path, client):
    lab = Lab(tmp_path)
    lab.collect(dry_run=True)
    assert names_in("copies") == []
    first, item = (lab.folder / "results.csv").read_bytes(), lab.collect().item
    assert list(copies.every()) == []
    decide(moderator, item)
    reverse_last(moderator)
    decide(moderator, fresh(item))
    lab.edit("120.20", "121.00")
    lab.collect(publish=True)
    lab.edit("60.30", "61.00")
    decide(moderator, lab.collect().item, choices=PassChoices(as_corrections=[by_value("60.30").id]))

    found = {value: evidence(api, by_value(value).id) for value in ("150.10", "120.20", "121.00", "61.00")}
    assert [(each["line"], each["changed_upstream"]) for each in found.values()] == [
        (2, False),
        (3, True),
        (3, False),
        (4, False),
    ]
    assert client.get(found["150.10"]["copy"]["text"]).content == first
    with time_machine.travel(timezone.now() + timedelta(days=2)):
        delete_unused()
    assert kept_files.verify() == 3


def test_verify_names_a_copy_that_is_altered_or_missing(moderator):
    publish_post()
    copy = a_copy(moderator)
    for harm, cause in (
        (lambda: KeptFile.objects.update(text="RTX 3090 999"), "has had its text altered"),
        (
            lambda: default_storage.save(f"copies/{copy.sha256}", SimpleUploadedFile("a", b"a")),
            "not the one that was logged",
        ),
        (lambda: default_storage.delete(f"copies/{copy.sha256}"), "is missing"),
    ):
        harm()
        with pytest.raises(Corrupt, match=cause):
            kept_files.verify()


def test_a_redaction_leaves_neither_the_text_nor_the_old_hashes(
    api, moderator, settings, tmp_path, django_capture_on_commit_callbacks
):
    output, lab = "by Hazel Example\ntg128 25.35 t/s\n", Lab(tmp_path)
    publish("pasted", value="25.35", output=output)
    lab.write("RTX 4090,Llama 2 7B,100,99.10,Hazel Example", header="gpu,model,build,tg,who")
    waiting = lab.collect().item
    publish_post()
    hidden = a_copy(moderator, a_post(extra='<a href="/u/Hazel%20Example">x</a>'))
    pdf = upload(actor=moderator, key="post", data=a_pdf("Hazel Example: RTX 3090 120.20 t/s"))
    moderation.check_source(actor=moderator, key="post", seen={RECORD: 1}, copy=pdf.id)
    assert "Hazel" in kept_files.text_of(pdf).content

    with django_capture_on_commit_callbacks(execute=True):
        redact(RECORD, "Hazel Example")

    decide(moderator, fresh(waiting))
    old = (hidden.sha256, pdf.sha256, sha(output.encode()))
    assert places_with(("hazel", *old), settings.MEDIA_ROOT) == set()
    assert not any(sha256 in name for name in names_in("copies") for sha256 in old)
    assert evidence(api)["quote"] == "[removed]: RTX 3090 120.20 t/s"
    assert [evidence(api, name)["copy"]["redacted"] for name in (RECORD, "pasted", by_value("99.10").id)] == [
        True
    ] * 3
    lab.edit("99.10", "99.20")
    lab.collect(publish=True)
    assert evidence(api, by_value("99.20").id)["state"] == "no_copy"
    assert kept_files.verify() == 4
    integrity.verify()
    archives.passes_every_check(archives.exported(full=True))


def test_erasing_an_account_cleans_the_pages_that_it_saved(api, settings, django_capture_on_commit_callbacks):
    leaving, staying = a_user("moderator", "quillon"), a_user("moderator")
    publish_post()
    a_copy(leaving, a_post(extra="<p>Signed in as quillon</p>"))
    a_copy(staying, a_post(extra="<p>Write to Quillon@example.org</p>"))

    with django_capture_on_commit_callbacks(execute=True):
        account_erasure.erase(leaving)

    assert places_with(("quillon",), settings.MEDIA_ROOT) == set()
    assert (evidence(api)["state"], kept_files.verify()) == ("found", 2)
    integrity.verify()
