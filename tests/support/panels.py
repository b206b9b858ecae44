import http.client
import json
from urllib.parse import urlsplit

# At 50 us the paced loop would take most of a core away from the browser.
LONG_STEP = "500 us"


def saved(page, button, name):
    with page.expect_download() as download:
        page.get_by_text(button).click()
    download.value.save_as(name)
    return name


def enter(page, label, text):
    page.get_by_label(label, exact=True).fill(text)
    page.keyboard.press("Enter")


def post(panel, name, request=None, **headers):
    address = urlsplit(panel.url)
    connection = http.client.HTTPConnection(address.netloc, timeout=60)
    headers = {"Authorization": f"Bearer {address.fragment}", **headers}
    connection.request("POST", f"/api/{name}", json.dumps(request or {}), headers)
    answer = connection.getresponse()
    text = answer.read()
    connection.close()
    return answer.status, json.loads(text) if text.startswith(b"{") else text


SWITCH_ON = {"name": "ecc.supply_on", "value": "true"}
