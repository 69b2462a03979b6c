from records.queries.snapshots import snapshots_holding
from records.snapshots import sealing
from reviews.services import moderation
from tests.support.builders import publish


def test_a_record_is_held_by_the_snapshots_in_which_it_was_active(moderator):
    sealing.seal_now()
    publish("kept")
    publish("retracted")
    sealing.seal_now()
    moderation.retract_record(actor=moderator, record_id="retracted", seen=1, reason="A typo.")
    sealing.seal_now()

    assert [snapshot.number for snapshot in snapshots_holding(["retracted"])] == [2]
    assert [snapshot.number for snapshot in snapshots_holding(["kept", "retracted"])] == [2, 3]
    assert snapshots_holding(["nobody"]) == snapshots_holding([]) == []
