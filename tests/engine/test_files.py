from automate.workflows.connections import save_connection
from tests.support.workflows import action, delay, transform, workflow

EVERY_BYTE = bytes(range(256))


def test_a_download_is_uploaded_byte_for_byte_even_after_a_delay(engine, fake_http):
    source = fake_http.reply("/file", body=EVERY_BYTE, headers={"Content-Type": "application/octet-stream"})
    upload = {"method": "POST", "url": fake_http.reply("/upload"), "files": {"doc": "{{ files.doc }}"}}
    run = engine.run(
        workflow(
            action("get", "http.http_request", {"url": source}, settings={"save_to_file": "doc"}),
            delay("wait", "20ms", ["get"]),
            action("put", "http.http_request", upload, ["wait"]),
        )
    )
    assert (run["status"], run["steps"]["get"]["file"]["size"]) == ("succeeded", 256)
    assert EVERY_BYTE in fake_http.to("/upload")[0].body


def test_a_transforms_text_can_be_mailed_as_an_attachment(engine, smtp):
    save_connection("mail", "email", smtp.connection)
    mail = {"to": "a@example.com", "subject": "List", "text": "Attached.", "attachments": ["{{ files.list }}"]}
    steps = (
        transform("make", "Åsa", settings={"save_to_file": "list"}),
        action("send", "email.send_email", mail, ["make"], connection="mail"),
    )
    assert engine.run(workflow(*steps))["status"] == "succeeded"
    [attachment] = smtp.messages[0].iter_attachments()
    assert (attachment.get_filename(), attachment.get_payload(decode=True)) == ("list.txt", "Åsa".encode())
