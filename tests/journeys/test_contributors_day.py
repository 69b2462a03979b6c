"""One evening and a week of waiting, in Chromium, with a real mail server."""

import re

import pytest
from playwright.sync_api import expect

from digest import publishing
from records.infra import jobs
from records.snapshots import sealing
from reviews import queries
from reviews.models import Item
from tests.support.builders import PASSWORD, a_user, correct, decide, publish
from tests.support.contributions import submit
from tests.support.smtp import Smtp

expect.set_options(timeout=30_000)
ADDRESS = "evening@example.org"
PROFILE = "/sources/0/profiles/0"
OUTPUT = """\
| model | size | params | backend | ngl | test | t/s |
| ----- | ---: | -----: | ------- | --: | ---: | --: |
""" + "".join(
    f"| llama 7B Q4_0 | 3.56 GiB | 6.74 B | CUDA | 99 | tg{16 * n} | {263 - n}.0 ± 0.13 |\n"
    for n in range(1, 13)
)


@pytest.fixture
def smtp(settings):
    with Smtp() as server:
        yield server.use(settings)


def press(page, name):
    page.get_by_role("button", name=name).first.click()


def follow(page, name):
    page.get_by_role("link", name=name).first.click()


def box(page, pointer):
    return page.locator(f'[id="{PROFILE}/{pointer}"]')


def standing(page):
    return page.get_by_label("Where it stands")


def follow_new_mail(page, smtp, subject):
    jobs.run_due()
    [mail] = smtp.received
    smtp.received.clear()
    assert mail.recipient == ADDRESS
    assert subject in mail.message["Subject"]
    page.goto(re.search(r"https?://[^/]+(\S+)", mail.part())[1])


def sign_up(page, smtp):
    page.goto("/accounts/signup/")
    page.get_by_label("Username").fill("evening")
    page.get_by_label("Email").fill(ADDRESS)
    for password in page.get_by_label("Password").all():
        password.fill(PASSWORD)
    page.get_by_label("Public credit").fill("Evening Bench")
    press(page, "Sign Up")
    expect(page.get_by_role("heading", level=1)).to_contain_text("Verify")
    follow_new_mail(page, smtp, "Confirm")
    press(page, "Confirm")
    follow(page, "See what evidence is wanted")


def fill_a_gap(page):
    follow(page, "Report a figure for H100")
    page.get_by_label("Pasted output").fill(OUTPUT)
    press(page, "Import pasted output")
    expect(page.locator("#reading")).to_contain_text("Read 12 figures")
    box(page, "hardware/accelerator_count").fill("1")
    page.get_by_role("button", name="Use this hardware").first.click()

    box(page, "observations/0/value").fill("-262.0")
    press(page, "Send to the moderators")
    expect(page.locator("#problems")).to_contain_text("Row 1, Value")
    expect(box(page, "observations/0/value")).to_have_value("-262.0")
    box(page, "observations/0/value").fill("262.0")

    follow(page, "Preview")
    expect(page.locator("#public")).to_contain_text("262.0")
    expect(page.locator("#finish")).to_contain_text("credited to Evening Bench")


def send_over_a_connection_that_drops(page):
    def lose_the_answer(route):
        route.fetch()
        route.abort()

    page.route("**/submit/send/*", lose_the_answer, times=1)
    press(page, "Send to the moderators")
    expect(page.locator("#outcome")).to_contain_text("The connection failed")
    item = Item.objects.get(submitter__username="evening")
    press(page, "Send to the moderators")
    page.wait_for_url(f"**/mine/{item.pk}/")
    assert list(queries.owned_by(item.submitter)) == [item]
    return item


def amend_in_place(page, item):
    expect(standing(page)).to_contain_text("Which H100 is it?")
    follow(page, "Amend")
    box(page, "hardware/name").fill("H100 PCIe")
    press(page, "Send the amendment")
    page.wait_for_url(f"**/mine/{item.pk}/")


def appeal_one_row(page):
    expect(standing(page)).to_contain_text("10 accepted, 2 refused")
    expect(page.get_by_role("row", name="row-12")).to_contain_text("The output is cut off here.")
    standing(page).get_by_text("Appeal", exact=True).click()
    page.get_by_label("row-12").check()
    page.get_by_label("Why should it be looked at again?").fill("The last line is whole.")
    press(page, "Send appeal")
    expect(page.get_by_role("row", name="Under appeal")).to_have_count(1)


def suggest_a_correction(page, record):
    page.goto(f"/records/{record.id}/")
    follow(page, "Suggest a correction")
    expect(page.get_by_label("Where does the source say so?")).to_have_value(record.source["url"])
    value = page.get_by_label("Value", exact=True)
    expect(value).to_have_value("25.46")
    value.fill("25.35")
    expect(page.locator("#proposed")).to_have_text("Value: 25.46 → 25.35")
    page.get_by_label("The source was corrected").check()
    page.get_by_label("Why?").fill("The author no longer counts the first token.")
    press(page, "Send correction")
    expect(standing(page)).to_contain_text("1st of 3 waiting")


def test_the_contributors_day(page, smtp):
    moderator, second, elsewhere = a_user("moderator"), a_user("moderator"), publish(value="25.46")
    submit(a_user())
    sign_up(page, smtp)
    fill_a_gap(page)
    item = send_over_a_connection_that_drops(page)
    submit(a_user())

    follow(page, "My contributions")
    follow(page, item.title)
    expect(standing(page)).to_contain_text("It is a moderator's turn. This is 2nd of 3 waiting.")

    decide(moderator, item, "request_changes", reason="Which H100 is it?")
    follow_new_mail(page, smtp, "a question")
    amend_in_place(page, item)
    expect(standing(page)).to_contain_text("2nd of 3 waiting")

    item.refresh_from_db()
    decide(moderator, item, refuse={"row-5": "A warm-up run.", "row-12": "The output is cut off here."})
    follow_new_mail(page, smtp, "accepted in part")
    appeal_one_row(page)

    item.refresh_from_db()
    decide(second, item)
    first = queries.record_ids(item)[0]
    sealing.seal_now()
    publishing.publish_now()
    correct(a_user(), moderator, first, {"value": "226.0"}, reason="Two digits were swapped.")
    jobs.run_due()
    smtp.received[:] = smtp.to(ADDRESS)
    follow_new_mail(page, smtp, "was accepted")
    expect(standing(page)).to_contain_text("11 accepted, 1 refused")
    expect(page.get_by_role("main")).to_contain_text("Value: 262.0 → 226.0")
    for link, heading in (("Snapshot 1", "Snapshot 1"), ("Digest 1", "Digest 1"), (first, "Generation")):
        follow(page, link)
        expect(page).to_have_title(re.compile(heading))
        page.go_back()

    published = page.goto(f"/records/{first}/").text()
    assert "Evening Bench" in published
    assert ADDRESS not in published
    assert item.latest().content["document"]["sources"][0]["profiles"][0]["workload"]["kv_cache"] is None
    suggest_a_correction(page, elsewhere)
