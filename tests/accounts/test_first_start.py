from datetime import timedelta

from accounts import first_start
from accounts.models import User
from tests.support.processes import PASSWORD


def submit(client, path, username="admin", password=PASSWORD):
    return client.post(path, {"username": username, "password1": password, "password2": password})


def test_the_link_makes_one_administrator_and_then_dies(client, db):
    link, earlier_link = first_start.make_link_path(), first_start.make_link_path()
    assert submit(client, link).url == "/"
    assert client.get("/").status_code == 200
    assert [submit(client, path, "second").status_code for path in (link, earlier_link)] == [410, 410]
    assert User.objects.values_list("username", "role").get() == ("admin", "administrator")


def test_a_mistyped_or_old_link_makes_nobody(client, db, monkeypatch):
    link = first_start.make_link_path()
    assert submit(client, f"{link[:-3]}/").status_code == 410
    monkeypatch.setattr(first_start, "LINK_LIFE", timedelta(seconds=-1))
    assert submit(client, link).status_code == 410
    assert not User.objects.exists()


def test_a_weak_password_is_refused(client, db):
    assert "too common" in submit(client, first_start.make_link_path(), password="password").text
    assert not User.objects.exists()


def test_before_the_first_user_the_sign_in_page_says_where_the_link_is_but_does_not_give_it(client, db):
    page = client.get("/", follow=True).text
    assert "printed in its terminal" in page
    assert "/first-start/" not in page
