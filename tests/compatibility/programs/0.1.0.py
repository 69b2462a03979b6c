"""A program written against release 0.1.0, for a site with the starter data. Never bring its names up to date."""

# ruff: noqa: I001

import io
import json
import os
import tempfile
from decimal import Decimal
from pathlib import Path

import django

os.environ["DJANGO_SETTINGS_MODULE"] = "highvram.settings"
django.setup()

import records.ledger.merkle
from digest.mail.transport import Fate
from highvram.accounts import roles, takeaway
from highvram.redaction import service as redaction
from records import counting, filters, jobs, moments, publishing, queries, services, vocabulary
from records.catalogue.store import catalogue, standard
from records.domain import labels
from records.domain.errors import Forbidden
from records.domain.events import Published, Retracted
from records.domain.records import Label
from records.ledger import integrity, signing, store
from records.ledger.notes import Checkpoint
from records.models import LogHead
from records.snapshots import archive, builder, verify
from reviews import queries as items
from reviews import workflow
from reviews.intake import decoding, limits
from reviews.intake.document import contents
from reviews.intake.files import read_sources
from reviews.queue import Queue
from reviews.services import deciding, filing, forgetting, independence, moderation, reversing


def document(name, value):
    profile = {
        "locator": "first table",
        "hardware": {"name": "RTX 4090", "accelerator_count": 1},
        "model": {"name": "Llama 2 7B", "quantization": "Q4_0", "artifact": "llama-2-7b.Q4_0.gguf"},
        "runtime": {"name": "llama.cpp"},
        "workload": {"test": "tg128", "generated_tokens": 128},
        "observations": [{"id": name, "metric": "generation", "value": value, "unit": "tokens/s"}],
    }
    source = {"key": name, "title": f"Post of {name}", "author": name, "url": f"https://example.org/{name}"}
    return {"format": "highvram.submission", "version": 1, "sources": [source | {"profiles": [profile]}]}


said = {}
contributor, moderator, admin = (
    roles.create_user(role, [role], password="a long test password")
    for role in (roles.CONTRIBUTOR, roles.MODERATOR, roles.ADMIN)
)

item = filing.submit(actor=contributor, document=document("first", "100.0"))
said["waiting"] = Queue(moderator).count(), items.queue().count(), workflow.allowed(item.status)
said["own work"] = independence.may_decide(moderator, item)
try:
    independence.may_decide(contributor, item)
except Forbidden as refusal:
    said["refused"] = refusal.code
item = deciding.decide(actor=moderator, item_id=item.pk, action="accept", seen=1, source_check=True)
first = queries.record(*items.record_ids(item))
said["accepted"] = item.status, first.label, independence.may_judge(moderator, first)
said["reversal is own work"] = reversing.may_reverse(moderator, reversing.last_decision(item))

with store.writing() as log, log.in_bulk():
    rows = contents(read_sources(io.BytesIO(json.dumps(document("second", "104.0")).encode()), "a.json"))
    said["published"] = publishing.publish(log, rows, lambda row: Published(record=row), store.Cause)
second = moderation.label_record(actor=moderator, record_id="second", label=Label.SOURCE_CHECKED, seen=1)
narrow = labels.Standard(catalogue(), band_percent=Decimal(1))
said["reproduces"] = [labels.fit(first, second, held_to).reproduces for held_to in (standard(), narrow)]
said["fit"] = labels.fit(first, second, narrow) == labels.Fit((), within_band=False)

wanted = filters.Filters(hardware="GeForce RTX 4090", metric="generation")
said["found"] = (
    queries.totals(wanted),
    counting.facet_counts(wanted)["label"],
    filters.passing(wanted).count(),
)
said["spellings"] = queries.spellings()["metric"], "Llama 2 7B" in vocabulary.vocabulary(None).model

before = LogHead.objects.get().edition
said["state"] = str(store.state().edition).replace("-", "") == before.hex
changes = {"source.title": "A post"}
second = redaction.redact(actor=admin, record_id="second", seen=2, reason="Asked for.", changes=changes)
said["redacted"] = second.source["title"], LogHead.objects.get().edition != before
with store.writing() as log:
    services.change(log, [(second, [Retracted(reason="Withdrawn.")])], store.Cause())
said["history"] = [entry.kind for entry, _ in queries.history("second")]

size = moments.size_as_of(store.entry_at(store.size() - 1).time)
checkpoint = Checkpoint.parse(signing.signer().verifier.open(signing.signed_checkpoint()))
proof = records.ledger.merkle.inclusion_proof(3, size, store.tree_hashes)
leaf = records.ledger.merkle.leaf_hash(store.entry_at(3).encode())
said["log"] = size, integrity.rebuild(), integrity.verify().size
said["proof"] = records.ledger.merkle.verify_inclusion(leaf, 3, size, proof, checkpoint.root)
with tempfile.TemporaryDirectory() as folder:
    with (path := Path(folder) / "export.zip").open("w+b") as file:
        builder.export(file, size, full=True)
    with archive.opened(path) as opened:
        said["exported"] = verify.verify(opened, signing.signer().verifier).header["observations"]

said["data"] = [one["status"] for one in takeaway.everything(contributor)["items"]]
saved = "Größe;Gerät\n".encode("utf-16")
with decoding.as_text(io.BytesIO(saved), decoding.encoding_of(io.BytesIO(saved))) as text:
    said["text"] = text.read(), forgetting.replacing(["x1"])("by X1")
said["constants"] = limits.MOST_BYTES, jobs.MOST_ATTEMPTS, [fate.name for fate in Fate]
print(json.dumps(said, indent=1, sort_keys=True))
