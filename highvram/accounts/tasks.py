from highvram.http import idempotency
from highvram.privacy import account_erasure
from records.infra import jobs


@jobs.every(3600, "accounts.tidy")
def tidy() -> None:
    idempotency.delete_expired()
    account_erasure.erase_abandoned()
