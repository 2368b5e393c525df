from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

from django.db import connection
from django.test import Client

from automate.models import User
from automate.web.first_owner import setup_path


def test_the_link_creates_one_owner_and_signs_them_in(client, db):
    client.post(setup_path(), {"username": "dana", "password": "password"})
    assert client.get("/admin/").status_code == 200
    latecomer = Client()
    latecomer.post(setup_path(), {"username": "eve", "password": "password"})
    assert list(User.objects.values_list("username", "role")) == [("dana", "owner")]
    assert latecomer.get("/workflows/").status_code == 302


def test_a_wrong_link_or_a_short_password_creates_nobody(client, db):
    assert client.post("/setup/guessé/", {"username": "eve", "password": "password"}).status_code == 404
    assert "too short" in client.post(setup_path(), {"username": "dana", "password": "seven77"}).text
    assert not User.objects.exists()


def test_of_people_who_use_the_link_at_once_one_becomes_the_owner(transactional_db, monkeypatch):
    all_saw_no_user = Barrier(4)
    monkeypatch.setattr(User, "set_password", lambda *_: all_saw_no_user.wait(30))

    def submit(name):
        try:
            return "sessionid" in Client().post(setup_path(), {"username": name, "password": "password"}).cookies
        finally:
            connection.close()

    with ThreadPoolExecutor(4) as pool:
        assert sum(pool.map(submit, "abcd")) == 1
    assert User.objects.count() == 1
