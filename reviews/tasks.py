from records.infra import jobs
from reviews.services import outbox


@jobs.handler(outbox.SEND)
def send_mail(*, mail_id: str) -> None:
    outbox.send(mail_id)
